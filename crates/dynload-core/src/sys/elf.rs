//! Reads just enough of an ELF file to know that `dlopen` can map it, and what it needs.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use elf::dynamic::DynamicTable;
use elf::endian::{AnyEndian, EndianParse};
use elf::file::{Class, FileHeader, parse_ident};
use elf::section::SectionHeaderTable;
use elf::segment::{ProgramHeader, SegmentTable};
use elf::{ParseError, abi};

use crate::check::{Fault, Linkage};
use crate::host::Os;
use crate::search::template::with_origin;

type Header = FileHeader<AnyEndian>;

/// The most that is read of any one table or string, whatever a damaged header claims.
const LONGEST_READ: u64 = 32 << 10;
/// No real library comes near this many dependencies.
const MOST_NEEDED: usize = 512;

const PROCESSORS: [(&str, u16); 7] = [
    ("x86_64", abi::EM_X86_64),
    ("aarch64", abi::EM_AARCH64),
    ("arm", abi::EM_ARM),
    ("x86", abi::EM_386),
    ("powerpc64", abi::EM_PPC64),
    ("riscv64", abi::EM_RISCV),
    ("s390x", abi::EM_S390),
];

impl From<ParseError> for Fault {
    fn from(error: ParseError) -> Self {
        damaged(&error.to_string())
    }
}

fn damaged(how: &str) -> Fault {
    Fault::Broken(format!("it is damaged ({how})"))
}

struct Reader {
    file: File,
    size: u64,
}

impl Reader {
    /// Fails unless the file holds `length` bytes at `offset`.
    fn require(&self, offset: u64, length: u64) -> Result<(), Fault> {
        let (size, end) = (self.size, offset.saturating_add(length));
        if end > size {
            return Err(Fault::Broken(format!("it is truncated ({size} of at least {end} bytes)")));
        }
        Ok(())
    }

    fn bytes(&self, offset: u64, length: u64) -> Result<Vec<u8>, Fault> {
        self.require(offset, length)?;
        let mut bytes = vec![0; length.min(LONGEST_READ) as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    /// A C string. Most are short, so a short read is tried first.
    fn string(&self, offset: u64) -> Result<Vec<u8>, Fault> {
        for length in [128, LONGEST_READ] {
            let mut bytes = self.bytes(offset, length.min(self.size.saturating_sub(offset)))?;
            if let Some(end) = bytes.iter().position(|&byte| byte == 0) {
                bytes.truncate(end);
                return Ok(bytes);
            }
        }
        Err(damaged("a name has no end"))
    }
}

pub(super) fn read(path: &Path, size: u64) -> Result<Linkage, Fault> {
    let reader = Reader { file: File::open(path)?, size };
    let header = header(&reader)?;
    let Header { endianness, class, e_phoff, e_phnum, e_phentsize, .. } = header;
    let table = reader.bytes(e_phoff, u64::from(e_phnum) * u64::from(e_phentsize))?;
    let segments: Vec<_> = SegmentTable::new(endianness, class, &table).iter().collect();
    check_tail(&reader, &header)?;
    for segment in segments.iter().filter(|segment| segment.p_type == abi::PT_LOAD) {
        reader.require(segment.p_offset, segment.p_filesz)?;
    }
    dynamic(&reader, &header, &segments, path)
}

fn header(reader: &Reader) -> Result<Header, Fault> {
    const LONGEST_HEADER: u64 = 64;
    let bytes = reader.bytes(0, reader.size.min(LONGEST_HEADER))?;
    if !bytes.starts_with(&abi::ELFMAGIC[..bytes.len().min(abi::ELFMAGIC.len())]) {
        let is_text = bytes.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        let what = if is_text { "it is text, not a library" } else { "it is not a library" };
        return Err(Fault::Broken(format!("{what} (no ELF header)")));
    }
    reader.require(0, LONGEST_HEADER)?;
    let (ident, rest) = bytes.split_at(abi::EI_NIDENT);
    let header = Header::parse_tail(parse_ident(ident)?, rest)?;

    let ours = std::env::consts::ARCH;
    let bits = if header.class == Class::ELF64 { 64 } else { 32 };
    let machine = PROCESSORS.iter().find(|(name, _)| *name == ours).map(|(_, machine)| *machine);
    if machine.is_some_and(|machine| machine != header.e_machine)
        || bits != usize::BITS
        || header.endianness.is_little() != cfg!(target_endian = "little")
    {
        let theirs = PROCESSORS.iter().find(|(_, machine)| *machine == header.e_machine);
        let theirs = theirs.map_or(format!("ELF machine {}", header.e_machine), |(name, _)| name.to_string());
        let reason =
            format!("it is built for another processor ({theirs}, {bits}-bit; this program is {ours})");
        return Err(Fault::Foreign(reason));
    }
    Ok(header)
}

/// The section table comes last, so it shows a cut that spared the mapped part, and a download
/// that reserved the file's length and left zeros.
fn check_tail(reader: &Reader, header: &Header) -> Result<(), Fault> {
    let Header { endianness, class, e_shoff, e_shnum, e_shstrndx, .. } = *header;
    let entry = u64::from(header.e_shentsize);
    if e_shnum == 0 {
        return Ok(());
    }
    reader.require(e_shoff, u64::from(e_shnum) * entry)?;
    if (1..e_shnum).contains(&e_shstrndx) {
        let names = reader.bytes(e_shoff + u64::from(e_shstrndx) * entry, entry)?;
        if SectionHeaderTable::new(endianness, class, &names).get(0)?.sh_type != abi::SHT_STRTAB {
            return Err(damaged("its end is missing or overwritten"));
        }
    }
    Ok(())
}

fn dynamic(
    reader: &Reader,
    header: &Header,
    segments: &[ProgramHeader],
    path: &Path,
) -> Result<Linkage, Fault> {
    let offset_of = |address: u64| {
        let mut loaded = segments.iter().filter(|segment| segment.p_type == abi::PT_LOAD);
        let offset = loaded.find_map(|segment| {
            let into = address.checked_sub(segment.p_vaddr).filter(|into| *into < segment.p_filesz)?;
            Some(segment.p_offset + into)
        });
        offset.ok_or_else(|| damaged("a table lies outside the file"))
    };
    let segment = segments.iter().find(|segment| segment.p_type == abi::PT_DYNAMIC);
    let segment = segment.ok_or_else(|| Fault::Broken("it is not a shared library".into()))?;
    let table = reader.bytes(offset_of(segment.p_vaddr)?, segment.p_filesz)?;
    let table = DynamicTable::new(header.endianness, header.class, &table);
    let entries = table.iter().take_while(|entry| entry.d_tag != abi::DT_NULL);
    let entries: Vec<_> = entries.map(|entry| (entry.d_tag, entry.d_val())).collect();
    let value = |wanted| entries.iter().find(|(tag, _)| *tag == wanted).map(|(_, value)| *value);

    let strings = offset_of(value(abi::DT_STRTAB).ok_or_else(|| damaged("it has no string table"))?)?;
    let string = |index: u64| reader.string(strings.saturating_add(index));
    let mut linkage = Linkage { size: reader.size, ..Linkage::default() };
    for (tag, value) in &entries {
        match *tag {
            abi::DT_NEEDED if linkage.needed.len() == MOST_NEEDED => {
                return Err(damaged("it needs too much"));
            }
            abi::DT_NEEDED => linkage.needed.push(super::path_from(&string(*value)?)),
            // The loader follows these without a look.
            abi::DT_SYMTAB
            | abi::DT_HASH
            | abi::DT_GNU_HASH
            | abi::DT_VERSYM
            | abi::DT_VERNEED
            | abi::DT_VERDEF => {
                offset_of(*value)?;
            }
            _ => {}
        }
    }
    if let Some(index) = value(abi::DT_SONAME) {
        linkage.soname = String::from_utf8(string(index)?).ok();
    }
    linkage.run_path_first = value(abi::DT_RUNPATH).is_none();
    if let Some(index) = value(abi::DT_RUNPATH).or(value(abi::DT_RPATH)) {
        let dirs = Os::Linux.split(OsStr::from_bytes(&string(index)?));
        let dirs = dirs.iter().filter_map(|dir| with_origin(dir, path.parent()));
        linkage.run_path = dirs.filter(|dir| dir.is_absolute()).collect();
    }
    Ok(linkage)
}
