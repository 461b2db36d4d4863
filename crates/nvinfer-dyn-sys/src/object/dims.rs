//! Shapes to and from slices.

use super::Dims64;

impl Dims64 {
    /// The shape with these extents, or `None` if there are more than [`MAX_DIMS`](Self::MAX_DIMS).
    pub fn new(extents: &[i64]) -> Option<Self> {
        let mut d = [0; Self::MAX_DIMS as usize];
        d.get_mut(..extents.len())?.copy_from_slice(extents);
        Some(Self { nbDims: extents.len() as i32, d })
    }

    /// The extents, or `None` for the rank of -1 with which TensorRT says "invalid" or "unknown".
    pub fn extents(&self) -> Option<&[i64]> {
        self.d.get(..usize::try_from(self.nbDims).ok()?)
    }
}
