//! `#[derive(AnyBits)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result, parse_quote, parse_quote_spanned};

pub fn expand(mut item: DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let Data::Struct(data) = &item.data else {
        return Err(Error::new_spanned(
            name,
            "only a struct can derive `AnyBits`; for an enum, store its number",
        ));
    };
    crate::bound_all(&mut item.generics, &parse_quote!(::warpvec_gpu::AnyBits));
    let bounds = &mut item.generics.make_where_clause().predicates;
    for syn::Field { ty, .. } in &data.fields {
        bounds.push(parse_quote_spanned!(ty.span()=> #ty: ::warpvec_gpu::AnyBits));
    }
    let (impl_generics, type_generics, where_clause) = item.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #impl_generics ::warpvec_gpu::AnyBits for #name #type_generics #where_clause {}
    })
}
