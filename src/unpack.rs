//! A small wasm module that decompresses the application and the workbook reader. LZMA makes the page a fifth
//! smaller than gzip, the format that browsers decompress natively. `web/embedded.js` calls it.
#![no_main]
// The loader only needs a panic to trap, and the standard library's messages add to the size.
#![cfg_attr(target_family = "wasm", no_std)]

extern crate alloc;

use lzma_rust2::{LzmaReader, Read};

#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[cfg(target_family = "wasm")]
#[panic_handler]
fn handle_panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

/// Allocates `length` bytes, which are never freed: the module is discarded after one use.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    alloc::vec![0; length].leak().as_mut_ptr()
}

/// Decompresses `input` into `output`, and returns whether it succeeded.
///
/// # Safety
/// Each pointer must come from [`reserve`] with its length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn unpack(
    input: *const u8,
    input_length: usize,
    output: *mut u8,
    output_length: usize,
) -> bool {
    // SAFETY: the caller passes two distinct allocations from `reserve`.
    let (input, output) = unsafe {
        (
            core::slice::from_raw_parts(input, input_length),
            core::slice::from_raw_parts_mut(output, output_length),
        )
    };
    LzmaReader::new_mem_limit(input, u32::MAX, None)
        .is_ok_and(|mut reader| reader.read_exact(output).is_ok())
}
