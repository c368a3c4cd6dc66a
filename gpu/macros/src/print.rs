//! `device_println!`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitStr, Result, Token};

pub struct Call {
    format: LitStr,
    arguments: Punctuated<Expr, Token![,]>,
}

impl Parse for Call {
    fn parse(input: ParseStream) -> Result<Self> {
        let format = if input.is_empty() { syn::parse_quote!("") } else { input.parse()? };
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Ok(Self { format, arguments: Punctuated::parse_terminated(input)? })
    }
}

pub fn expand(Call { format, arguments }: Call) -> Result<TokenStream> {
    let refuse = |message: &str| Error::new(format.span(), message);
    let (source, mut arguments) = (format.value(), arguments.into_iter());
    let (mut rest, mut text, mut parts) = (source.as_str(), String::new(), Vec::new());
    while let Some(brace) = rest.find(['{', '}']) {
        text += &rest[..brace];
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text += &rest[..1];
            rest = &rest[2..];
            continue;
        }
        let (field, after) = rest
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
            .ok_or_else(|| refuse("a brace has no partner; write `{{` or `}}` to print one"))?;
        let value = match field.strip_suffix(":?").unwrap_or(field) {
            "" => arguments.next().ok_or_else(|| refuse("there are more `{}` than arguments"))?,
            name => {
                let mut name: Ident = syn::parse_str(name).map_err(|_| {
                    refuse(
                        "a kernel prints `{}` and `{name}`, with no width, precision or position",
                    )
                })?;
                name.set_span(format.span());
                syn::parse_quote!(#name)
            }
        };
        parts.extend([quote!(#text), quote_spanned!(value.span()=> &(#value))]);
        (rest, text) = (after, String::new());
    }
    if let Some(extra) = arguments.next() {
        return Err(Error::new_spanned(extra, "no `{}` is left for this argument"));
    }
    text += rest;
    parts.push(quote!(#text));

    let line = Ident::new("line", proc_macro2::Span::mixed_site());
    Ok(quote!({
        let mut #line = <::warpvec_gpu::__private::Line as ::core::default::Default>::default();
        #(::warpvec_gpu::__private::Print::print(#parts, &mut #line);)*
        #line.end();
    }))
}
