//! The macros of warpvec. Use them through `warpvec-gpu` and `warpvec`, which their output names.

mod any_bits;
mod containers;
mod kernel;
mod map_key;
mod plain;
mod print;
mod sort_key;

use proc_macro::TokenStream;
use syn::{Error, parse_macro_input};

/// Makes a function a kernel, which the host can launch on any back end.
///
/// The function's name becomes a value to pass to `Kernels::launch`. The host gives an argument for
/// each parameter, of which there may be twelve, but none for those that the launch provides:
/// `Thread`, `Position`, `Warp`, `Block`, `SharedArray`, `WarpVec` and `BlockVec`. Names must be unique within the kernel crate.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn append(thread: Thread, copies: usize, item: u32, output: Stage<u32>) {
///     for _ in thread.grid_stride(copies) {
///         output.push(item);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let mut output = DeviceVec::with_capacity(2)?;
/// kernels.launch(append, over(2), (2, 7, &mut output))?;
/// assert_eq!(output.to_vec()?, [7, 7]);
/// # Ok::<(), Error>(())
/// ```
///
/// A generic kernel lists its instances, since only those are compiled for the GPU. The host names
/// one as `keep::<u32>()`, and generic host code asks for one with `Compiled`:
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// use warpvec_gpu::Compiled;
///
/// #[kernel(instances(<u32>, <f32>))]
/// pub fn keep<T: SortKey>(input: Items<T>, limit: T, output: OrderedTiles<T>) {
///     output.filter(&input, |item| item.precedes(&limit));
/// }
///
/// fn below<T: SortKey>(kernels: &Kernels, items: &[T], limit: T) -> Result<Vec<T>>
/// where
///     keep<T>: Compiled,
/// {
///     let input = DeviceVec::from_slice(items)?;
///     let mut output = DeviceVec::with_capacity(items.len())?;
///     kernels.launch(keep::<T>(), over(&input), (&input, limit, &mut output))?;
///     output.to_vec()
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// assert_eq!(below(&kernels, &[5_u32, 1, 2], 3)?, [1, 2]);
/// assert_eq!(below(&kernels, &[0.5_f32, 1.5], 1.0)?, [0.5]);
/// # Ok::<(), Error>(())
/// ```
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    kernel::expand(parse_macro_input!(options), parse_macro_input!(function))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// Prints a line from a kernel, on standard output, with the same text on every back end.
///
/// It takes `{}` and `{name}`, for numbers, `bool`, `char` and `&str`, and slices and arrays of those.
/// A float has the fewest digits that tell it from all others. A line of up to 255 bytes comes out
/// whole, and those of different threads in no particular order.
///
/// The GPU's lines appear at the next wait or read. It is for debugging: it makes a kernel slower, and
/// the driver keeps only the last megabyte or more that is printed between two waits.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[kernel]
/// pub fn report(thread: Thread, masses: Items<f32>) {
///     for i in thread.grid_stride(masses.len()).filter(|&i| masses[i] < 0.0) {
///         device_println!("body {i} has a mass of {}", masses[i]);
///     }
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let masses = DeviceVec::from_slice(&[1.0, -0.1])?;
/// kernels.launch(report, over(&masses), (&masses,))?; // body 1 has a mass of -0.1
/// # Ok::<(), Error>(())
/// ```
#[proc_macro]
pub fn device_println(call: TokenStream) -> TokenStream {
    print::expand(parse_macro_input!(call)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `Plain` for a struct or enum that has a `repr` and only plain fields.
///
/// ```
/// # use warpvec::*;
/// # use warpvec_gpu::prelude::*;
/// #[derive(Clone, Copy, Debug, PartialEq, Plain)]
/// #[repr(u32)]
/// enum Hit {
///     Miss,
///     At { distance: f32 },
/// }
///
/// # Device::cpu().set_default();
/// # let kernels = Kernels::load(Code::CPU_ONLY)?.strict();
/// let hits = [Hit::Miss, Hit::At { distance: 0.5 }];
/// assert_eq!(DeviceVec::from_slice(&hits)?.to_vec()?, hits);
/// # Ok::<(), Error>(())
/// ```
#[proc_macro_derive(Plain)]
pub fn derive_plain(item: TokenStream) -> TokenStream {
    plain::expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `SortKey` for a struct, by comparing its fields in order.
///
/// ```
/// # use warpvec_gpu::prelude::*;
/// #[derive(Clone, Copy, Plain, SortKey)]
/// #[repr(C)]
/// struct Neighbour {
///     distance: f32,
///     id: u32,
/// }
///
/// let mut nearest = InlineVec::<Neighbour, 2>::new();
/// for (distance, id) in [(0.9, 1), (0.2, 8), (0.2, 3)] {
///     let _ = nearest.insert_sorted(Neighbour { distance, id });
/// }
/// assert_eq!([nearest[0].id, nearest[1].id], [3, 8]);
/// ```
#[proc_macro_derive(SortKey)]
pub fn derive_sort_key(item: TokenStream) -> TokenStream {
    sort_key::expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `MapKey` for a struct whose fields all do. It must also be `Plain` and a `SortKey`, by which
/// the host puts a map's entries in order.
///
/// ```
/// # use warpvec_gpu::prelude::*;
/// #[derive(Clone, Copy, Plain, SortKey, MapKey)]
/// #[repr(C)]
/// struct Order {
///     customer: u64,
///     day: u16,
/// }
/// ```
#[proc_macro_derive(MapKey)]
pub fn derive_map_key(item: TokenStream) -> TokenStream {
    map_key::expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `AnyBits` for a plain struct whose fields all do.
///
/// Derive it only if the struct has no invariant that `unsafe` code relies on: a kernel that races
/// can read one with any values in its fields.
///
/// ```
/// use warpvec_gpu::{AnyBits, Plain};
///
/// #[derive(Clone, Copy, Plain, AnyBits)]
/// #[repr(C)]
/// struct Hit {
///     distance: f64,
///     triangle: u32,
/// }
/// ```
#[proc_macro_derive(AnyBits)]
pub fn derive_any_bits(item: TokenStream) -> TokenStream {
    any_bits::expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements the host's `Containers` for a struct whose fields all do. That trait has an example.
#[proc_macro_derive(Containers)]
pub fn derive_containers(item: TokenStream) -> TokenStream {
    containers::expand(parse_macro_input!(item)).unwrap_or_else(Error::into_compile_error).into()
}

/// Adds `bound` to each type parameter.
fn bound_all(generics: &mut syn::Generics, bound: &syn::TypeParamBound) {
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(bound.clone());
    }
}

/// Gives its items, unless `warpvec-build` has named another crate as the one that has the GPU's runtime.
#[doc(hidden)]
#[proc_macro]
pub fn in_runtime_crate(items: TokenStream) -> TokenStream {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let chosen = variable("WARPVEC_RUNTIME_IN");
    // This is how Cargo learns that the crate depends on the variable.
    let mut output = TokenStream::from(quote::quote! {
        const _: ::core::option::Option<&str> = ::core::option_env!("WARPVEC_RUNTIME_IN");
    });
    if chosen.is_empty() || chosen == variable("CARGO_CRATE_NAME") {
        output.extend(items);
    }
    output
}
