//! Which of TensorRT's objects need which, so that none is deleted while another needs it.
//!
//! Counts of references would not do, since needs form cycles: a parser needs its network, and the
//! network needs the weights that the parser holds.

use core::ffi::c_void;
use core::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use dynload_core::vendor::log;

use super::call::delete;

/// The row and the name of a class's destructor.
pub(crate) type Destructor = (u16, &'static str);

type Address = usize;

#[derive(Clone, Copy, PartialEq)]
enum Reason {
    MadeBy,
    Added,
    /// The setter of this name was given the object. Its next call ends the need.
    Set(&'static str),
}

struct Need {
    user: Address,
    used: Address,
    reason: Reason,
}

struct Graph {
    needs: Vec<Need>,
    /// The objects whose `Owned` is gone, and which something still needs.
    released: Vec<(Address, Destructor)>,
}

fn graph() -> MutexGuard<'static, Graph> {
    static GRAPH: Mutex<Graph> = Mutex::new(Graph { needs: Vec::new(), released: Vec::new() });
    GRAPH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes a new object, and the object that made it, if there is one.
pub(crate) fn note_new(object: *const c_void, maker: Option<*const c_void>) {
    let (user, mut graph) = (object.addr(), graph());
    // An object that C++ deleted may have had this address.
    graph.needs.retain(|need| need.user != user && need.used != user);
    graph.needs.extend(maker.map(|maker| Need {
        user,
        used: maker.expose_provenance(),
        reason: Reason::MadeBy,
    }));
}

/// The object that made this one, if it has been noted.
pub(crate) fn maker_of<T>(object: &T) -> Option<*const c_void> {
    let (user, graph) = (ptr::from_ref(object).addr(), graph());
    let need = graph.needs.iter().find(|need| (need.user, need.reason) == (user, Reason::MadeBy))?;
    Some(ptr::with_exposed_provenance(need.used))
}

/// Keeps `used` for as long as `user` lives.
pub(crate) fn add_used<A, B>(user: *const A, used: *const B) {
    graph().needs.push(Need { user: user.addr(), used: used.addr(), reason: Reason::Added });
}

/// Keeps `used` for as long as `user` lives, in the place of what this setter was given before.
pub(crate) fn set_used<A, B>(user: *const A, used: *const B, setter: &'static str) {
    let (need, mut graph) =
        (Need { user: user.addr(), used: used.addr(), reason: Reason::Set(setter) }, graph());
    graph.needs.retain(|old| (old.user, old.reason) != (need.user, need.reason));
    graph.needs.push(need);
    delete_unneeded(graph);
}

/// Deletes an object as soon as nothing needs it, and then whatever only it needed.
///
/// # Safety
/// The object must be the caller's to delete, and have this destructor.
pub(crate) unsafe fn release(object: *mut c_void, destructor: Destructor) {
    let mut graph = graph();
    graph.released.push((object.expose_provenance(), destructor));
    delete_unneeded(graph);
}

fn delete_unneeded(mut locked: MutexGuard<'_, Graph>) {
    // While an object is being deleted its needs still hold, but another thread may be given its
    // address. So they pass to this local variable, whose address no object has.
    let stand_in = 0_u8;
    let stand_in = ptr::from_ref(&stand_in).addr();
    while let Some((object, (row, name))) = locked.take_unneeded() {
        locked.needs.retain(|need| need.used != object);
        locked.needs.iter_mut().filter(|need| need.user == object).for_each(|need| need.user = stand_in);
        // A destructor calls the program's logger and plugins, which may drop objects too.
        drop(locked);
        // SAFETY: `release` was promised that the object is ours, and nothing needs it any more.
        if let Err(why) = unsafe { delete(ptr::with_exposed_provenance_mut(object), row, name) } {
            log::warn!("an object is leaked: {why}");
        }
        locked = graph();
        locked.needs.retain(|need| need.user != stand_in);
    }
}

impl Graph {
    /// The next to delete of the released objects that no live object needs, however indirectly.
    fn take_unneeded(&mut self) -> Option<(Address, Destructor)> {
        let mut unneeded: Vec<_> = self.released.iter().map(|(object, _)| *object).collect();
        while let Some(need) =
            self.needs.iter().find(|need| unneeded.contains(&need.used) && !unneeded.contains(&need.user))
        {
            unneeded.retain(|object| *object != need.used);
        }
        let next = unneeded.into_iter().min_by_key(|object| self.rank(*object))?;
        let index = self.released.iter().position(|(object, _)| *object == next)?;
        Some(self.released.swap_remove(index))
    }

    /// An object with no user ranks first. In a cycle, the one that only its own maker uses does.
    fn rank(&self, object: Address) -> Option<u8> {
        let made_it = |maker| {
            self.needs
                .iter()
                .any(|need| (need.user, need.used, need.reason) == (object, maker, Reason::MadeBy))
        };
        let weight = |need: &Need| match need.reason {
            Reason::MadeBy => 2,
            _ => u8::from(!made_it(need.user)),
        };
        self.needs.iter().filter(|need| need.used == object).map(weight).max()
    }
}
