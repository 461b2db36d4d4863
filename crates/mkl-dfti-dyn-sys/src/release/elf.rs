//! Where an export lies in an ELF file, and which compilers built the file.

use std::fs::File;
use std::ops::RangeInclusive;

use elf::abi;
use elf::endian::LittleEndian;
use elf::file::{Class, FileHeader, parse_ident};
use elf::section::{SectionHeader, SectionHeaderTable};
use elf::string_table::StringTable;
use elf::symbol::SymbolTable;

use super::read;

pub(super) struct Image<'a> {
    file: &'a File,
    class: Class,
    sections: Vec<SectionHeader>,
    /// The index of the section that holds the sections' names.
    names: usize,
}

/// The compilers that a file's `.comment` section names.
pub(super) struct BuildMark {
    /// The first GCC, which changed with 2023.2.
    gcc: Option<String>,
    /// Intel's compiler. From 2024.2 it builds every part, and has MKL's own year and update.
    intel: Option<(u32, u32)>,
}

/// The releases in which every part is known to have the same mark. A later one may mix compilers.
const MARKED: RangeInclusive<(u32, u32)> = (2024, 2)..=(2026, 2);

impl BuildMark {
    pub fn is_unique(&self) -> bool {
        self.intel.is_some_and(|release| MARKED.contains(&release))
    }

    pub fn contradicts(&self, core: &Self) -> bool {
        if self.is_unique() || core.is_unique() {
            return self.intel != core.intel && core.intel <= Some(*MARKED.end());
        }
        self.intel.is_none() && core.intel.is_none() && self.gcc.is_some() && self.gcc != core.gcc
    }
}

impl<'a> Image<'a> {
    pub fn new(file: &'a File) -> Option<Self> {
        let start = read(file, 0, 64)?;
        let (ident, rest) = start.split_at_checked(abi::EI_NIDENT)?;
        let header = FileHeader::<LittleEndian>::parse_tail(parse_ident(ident).ok()?, rest).ok()?;
        let table = read(file, header.e_shoff, u64::from(header.e_shnum) * u64::from(header.e_shentsize))?;
        let sections = SectionHeaderTable::new(LittleEndian, header.class, &table).iter().collect();
        Some(Self { file, class: header.class, sections, names: header.e_shstrndx.into() })
    }

    pub fn build_mark(&self) -> Option<BuildMark> {
        let names = self.contents(self.sections.get(self.names)?)?;
        let is_comment = |section: &&SectionHeader| {
            StringTable::new(&names).get_raw(section.sh_name as usize).is_ok_and(|name| name == b".comment")
        };
        let comment = self.contents(self.sections.iter().find(is_comment)?)?;
        let mut mark = BuildMark { gcc: None, intel: None };
        for entry in str::from_utf8(&comment).ok()?.split('\0') {
            if entry.starts_with("GCC: ") {
                mark.gcc.get_or_insert_with(|| entry.into());
            } else if let Some(release) = entry.strip_prefix("Intel(R) oneAPI DPC++/C++ Compiler ") {
                let mut numbers = release.split('.').map(|number| number.parse().ok());
                // Before that, it built a few objects only, and with any release.
                mark.intel = numbers.next()?.zip(numbers.next()?).filter(|release| release >= MARKED.start());
            }
        }
        Some(mark)
    }

    fn contents(&self, section: &SectionHeader) -> Option<Vec<u8>> {
        read(self.file, section.sh_offset, section.sh_size)
    }

    pub fn address_of(&self, export: &str) -> Option<u64> {
        let table = self.sections.iter().find(|section| section.sh_type == abi::SHT_DYNSYM)?;
        let (symbols, names) =
            (self.contents(table)?, self.contents(self.sections.get(table.sh_link as usize)?)?);
        let names = StringTable::new(&names);
        let mut symbols = SymbolTable::new(LittleEndian, self.class, &symbols).into_iter();
        let symbol = symbols
            .find(|it| names.get_raw(it.st_name as usize).is_ok_and(|name| name == export.as_bytes()))?;
        (!symbol.is_undefined()).then_some(symbol.st_value)
    }

    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.sections.iter().filter(|section| section.sh_addr != 0).find_map(|section| {
            let into = address.checked_sub(section.sh_addr).filter(|into| *into < section.sh_size)?;
            section.sh_offset.checked_add(into)
        })
    }
}
