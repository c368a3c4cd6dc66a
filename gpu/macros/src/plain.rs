//! `#[derive(Plain)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

/// The representations that fix a layout, whichever compiler reads them.
const FIXED_REPRS: [&str; 12] =
    ["C", "transparent", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];

pub fn expand(mut item: DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    if let Some(lifetime) = item.generics.lifetimes().next() {
        return Err(Error::new_spanned(
            lifetime,
            "plain data cannot borrow: a reference means nothing on the other side",
        ));
    }
    if !has_fixed_layout(&item) {
        return Err(Error::new_spanned(
            name,
            "plain data needs `#[repr(C)]`, so that host and device lay it out alike",
        ));
    }

    // Naming each field's `LAYOUT` is what requires it to be plain.
    let (fields, padded) = match &item.data {
        Data::Struct(data) => {
            let types = data.fields.iter().map(|field| &field.ty).collect::<Vec<_>>();
            let fields = data.fields.members().zip(&types).map(|(member, ty)| {
                quote_spanned!(ty.span()=> .field::<#ty>(::core::mem::offset_of!(Self, #member)))
            });
            let padded = quote! {
                ::warpvec_gpu::__private::has_padding::<Self>(&[#(::core::mem::size_of::<#types>()),*])
            };
            let inner = types
                .iter()
                .map(|ty| quote_spanned!(ty.span()=> <#ty as ::warpvec_gpu::Plain>::PADDED));
            (fields.collect::<TokenStream>(), quote!(#padded #(|| #inner)*))
        }
        Data::Enum(data) => {
            let fields = data.variants.iter().enumerate().flat_map(|(variant, data)| {
                data.fields.iter().map(move |syn::Field { ty, .. }| quote_spanned!(ty.span()=> .field::<#ty>(#variant)))
            });
            let variants = data.variants.len();
            (quote!(.number(#variants) #(#fields)*), quote!(true))
        }
        Data::Union(_) => {
            return Err(Error::new_spanned(name, "a union cannot derive `Plain`; use an enum"));
        }
    };

    crate::bound_all(&mut item.generics, &parse_quote!(::warpvec_gpu::Plain));
    let (impl_generics, type_generics, where_clause) = item.generics.split_for_impl();
    let text = name.to_string();
    // The bound `Copy` refuses a destructor in any type, but does not say why.
    let no_destructor = item.generics.params.is_empty().then(|| {
        quote_spanned! {name.span()=>
            const _: () = ::core::assert!(
                !::core::mem::needs_drop::<#name>(),
                "plain data cannot have a destructor: it is copied as bytes, and never dropped on the device",
            );
        }
    });
    Ok(quote! {
        #no_destructor

        #[automatically_derived]
        unsafe impl #impl_generics ::warpvec_gpu::Plain for #name #type_generics #where_clause {
            const LAYOUT: ::warpvec_gpu::__private::Layout =
                ::warpvec_gpu::__private::Layout::of::<Self>(#text) #fields;
            const PADDED: bool = #padded;
        }
    })
}

fn has_fixed_layout(item: &DeriveInput) -> bool {
    let reprs = item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut words =
        reprs.filter_map(|repr| repr.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    words.any(|word| FIXED_REPRS.contains(&word.to_token_stream().to_string().as_str()))
}
