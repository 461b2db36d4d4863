//! What keeps MKL from starting, or from giving right answers.

use std::path::PathBuf;
use std::{fmt, io};

use dynload_core::vendor::Reason;

/// It prints as a clause about one copy of MKL, with the remedy if that is not plain.
#[derive(Debug)]
pub(crate) enum Problem {
    Part(PathBuf, Reason),
    /// `variable` is the one that selects this kernel, if any does.
    NoKernel {
        file: PathBuf,
        default: Option<PathBuf>,
        variable: Option<&'static str>,
    },
    NoCurrentDirectory(io::Error),
    NoProc(io::Error),
    /// The part is from another release than the core.
    MixedReleases {
        part: PathBuf,
        core: PathBuf,
    },
    /// The parts cannot be opened together.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Scope(io::Error),
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    NoRoom {
        bytes: u64,
    },
    OtherMkl(PathBuf),
    WideInterface,
    UnknownLayerName(String),
    UnknownLayerCode(i32),
    /// The program chose one layer, and the process has loaded another.
    LayerTaken {
        chosen: &'static str,
        taken: &'static str,
    },
    /// The threading layer of this name has that problem.
    Layer(&'static str, Box<Problem>),
    /// That is the problem with the layer in `MKL_THREADING_LAYER`.
    Variable(Box<Problem>),
    Runtime(&'static str, Reason),
    /// The file defines only some of what the layer calls.
    Clash(PathBuf),
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    NoOpenMp(PathBuf),
    /// Both are Intel's or LLVM's OpenMP.
    TwoRuntimes(PathBuf, PathBuf),
    /// This runtime, which a neighbour loaded, has yet to register in `/dev/shm`.
    NoSharedMemory(PathBuf),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Part(file, reason) => write!(f, "it needs {}, and {reason}", file.display()),
            Self::NoKernel { file, variable: Some(variable), .. } => {
                write!(f, "{variable} selects the CPU kernel {}, which is missing", file.display())
            }
            Self::NoKernel { file, default, .. } => {
                write!(f, "it has no CPU kernel for this processor: {}", file.display())?;
                default.iter().try_for_each(|default| write!(f, " or {}", default.display()))?;
                f.write_str(" is missing")
            }
            Self::NoCurrentDirectory(error) => write!(
                f,
                "MKL cannot start while the current directory is deleted or unreadable ({error}); \
                 change to one that exists"
            ),
            Self::NoProc(error) => {
                write!(f, "MKL cannot start unless it can read /proc/self/exe ({error}); mount /proc")
            }
            Self::MixedReleases { part, core } => write!(
                f,
                "{} is from another release than {}; reinstall MKL, with only one of pip and conda",
                part.display(),
                core.display()
            ),
            Self::Scope(error) if error.to_string().contains("undefined symbol: mkl_") => {
                write!(f, "its parts are from different releases ({error}); reinstall MKL")
            }
            Self::Scope(error) => write!(f, "its parts cannot be opened: {error}"),
            Self::NoSharedMemory(file) => {
                write!(f, "{} may end the process, since /dev/shm is absent or read-only", file.display())
            }
            Self::NoRoom { bytes } => write!(
                f,
                "MKL needs {} MiB of address space, which the process's limit does not leave; raise `ulimit -v`",
                bytes >> 20
            ),
            Self::OtherMkl(file) => write!(
                f,
                "the process already has another MKL, in {}, and the two would call into each other; \
                 use that one, or keep it out of the process",
                file.display()
            ),
            Self::WideInterface => f.write_str(
                "the ILP64 interface layer needs a 64-bit MKL_LONG, and here it has 32 bits; \
                 unset MKL_INTERFACE_LAYER, or choose LP64",
            ),
            Self::UnknownLayerName(name) => {
                write!(f, "MKL_THREADING_LAYER is {name}, not INTEL, SEQUENTIAL, GNU or TBB")
            }
            Self::UnknownLayerCode(code) => {
                write!(f, "threading layer {code} is none of INTEL, SEQUENTIAL, GNU and TBB")
            }
            Self::LayerTaken { chosen, taken } => {
                write!(
                    f,
                    "the {chosen} threading layer is chosen, but the process has loaded the {taken} one"
                )
            }
            Self::Layer(name, problem) => write!(f, "its {name} threading layer cannot start: {problem}"),
            Self::Variable(problem) => write!(f, "MKL_THREADING_LAYER is set, and {problem}"),
            Self::Runtime(name, reason) if reason.is_absent() && name.starts_with("libiomp5") => {
                write!(f, "{name} was not found; `pip install intel-openmp` provides it")
            }
            Self::Runtime(name, reason) if reason.is_absent() => write!(f, "{name} was not found"),
            Self::Runtime(name, reason) => write!(f, "{name} cannot be used: {reason}"),
            Self::Clash(file) => write!(
                f,
                "{} would take some of its OpenMP calls and not the others, which gives wrong results; \
                 use the GNU layer beside GNU's OpenMP, or the SEQUENTIAL one",
                file.display()
            ),
            Self::NoOpenMp(file) => write!(f, "{} is no OpenMP runtime", file.display()),
            Self::TwoRuntimes(one, other) => write!(
                f,
                "{} and {} are both OpenMP runtimes of Intel's kind, and the second to start ends the process; \
                 keep to one of them",
                one.display(),
                other.display()
            ),
        }
    }
}
