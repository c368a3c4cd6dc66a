//! The macros of warpvec. Use them through `warpvec-gpu`, which their output names.

mod kernel;
mod plain;
mod sort_key;

use proc_macro::TokenStream;
use syn::{Error, parse_macro_input};

/// Makes a function a kernel, which the host can launch on any back end.
///
/// The function's name becomes a value to pass to `Kernels::launch`. The host gives an argument for
/// each parameter, of which there may be twelve, but none for those written as `Thread`,
/// `Position`, `Warp` or `Block`. Names must be unique within the kernel crate.
///
/// A generic kernel lists its instances, since only those are compiled for the GPU. The host then
/// names one as `keep::<u32>()`:
///
/// ```text
/// #[kernel(instances(<u32>, <[f32; 3]>))]
/// pub fn keep<T: Plain>(thread: Thread, input: Items<T>, output: Stage<T>) { ... }
/// ```
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::expand(parse_macro_input!(options), parse_macro_input!(function))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// Implements `Plain` for a struct or enum that has a `repr` and only plain fields.
#[proc_macro_derive(Plain)]
pub fn derive_plain(item: TokenStream) -> TokenStream {
    plain::expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `SortKey` for a struct, by comparing its fields in order.
#[proc_macro_derive(SortKey)]
pub fn derive_sort_key(item: TokenStream) -> TokenStream {
    sort_key::expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Adds `bound` to each type parameter.
fn bound_all(generics: &mut syn::Generics, bound: &syn::TypeParamBound) {
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(bound.clone());
    }
}
