//! `#[kernel]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments, Error, FnArg, GenericParam, Ident, ItemFn, Result, ReturnType,
    Signature, Token, Type, parenthesized,
};

/// What stands in the attribute's parentheses.
pub struct Options {
    instances: Vec<AngleBracketedGenericArguments>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        if input.is_empty() {
            return Ok(Self { instances: Vec::new() });
        }
        let option: Ident = input.parse()?;
        if option != "instances" {
            return Err(Error::new_spanned(option, "the only option is `instances(<..>, <..>)`"));
        }
        let list;
        parenthesized!(list in input);
        Ok(Self {
            instances: Punctuated::<_, Token![,]>::parse_terminated(&list)?.into_iter().collect(),
        })
    }
}

pub fn expand(options: Options, function: ItemFn) -> Result<TokenStream> {
    check(&function.sig, &options)?;
    let declaration = declare(&function);
    let body = implement_body(&function)?;
    let name = &function.sig.ident;
    let text = name.unraw().to_string();
    let instances = if options.instances.is_empty() {
        instantiate(quote!(#name), &text, &format!("kernel_{text}"))
    } else {
        let instances = options.instances.iter().enumerate().map(|(index, arguments)| {
            // Compilers space tokens differently, and the name is part of the layout's digest.
            let shown = arguments.to_token_stream().to_string().replace(char::is_whitespace, "");
            instantiate(
                quote!(#name #arguments),
                &format!("{text}{shown}"),
                &format!("kernel{index}_{text}"),
            )
        });
        instances.collect()
    };
    Ok(quote!(#declaration #body #instances))
}

fn check(signature: &Signature, options: &Options) -> Result<()> {
    let refuse = |tokens: &dyn ToTokens, message: &str| Err(Error::new_spanned(tokens, message));
    if let ReturnType::Type(..) = signature.output {
        return refuse(
            &signature.output,
            "a kernel returns nothing; push its results to a container",
        );
    }
    if signature.asyncness.is_some()
        || signature.abi.is_some()
        || !matches!(signature.safety, syn::Safety::Default)
    {
        return refuse(
            signature,
            "a kernel is an ordinary safe function: not `async`, `extern` or `unsafe`",
        );
    }
    if !signature.ident.to_string().is_ascii() {
        return refuse(&signature.ident, "the name of a GPU entry point must be ASCII");
    }
    let declared = signature.generics.lifetimes().map(|parameter| &parameter.lifetime);
    if let Some(lifetime) = declared.chain(signature.inputs.iter().filter_map(view_lifetime)).next()
    {
        return refuse(lifetime, "a kernel's views last for its launch; leave their lifetimes out");
    }
    match (signature.generics.params.is_empty(), options.instances.first()) {
        (true, Some(instance)) => refuse(instance, "only a generic kernel has instances"),
        (false, None) => refuse(
            &signature.generics,
            "a generic kernel must list the instances to compile, as in `#[kernel(instances(<u32>, <f32>))]`",
        ),
        _ => Ok(()),
    }
}

/// The lifetime that a parameter such as `Items<'static, T>` names. The borrow checker refuses it
/// too, but in terms of generated code.
fn view_lifetime(input: &FnArg) -> Option<&syn::Lifetime> {
    let FnArg::Typed(input) = input else { return None };
    let Type::Path(ty) = &*input.ty else { return None };
    let syn::PathArguments::AngleBracketed(arguments) = &ty.path.segments.last()?.arguments else {
        return None;
    };
    match arguments.args.first()? {
        syn::GenericArgument::Lifetime(lifetime) if lifetime.ident != "_" => Some(lifetime),
        _ => None,
    }
}

/// The type that stands for the kernel, and the way to get a value of it.
fn declare(ItemFn { attrs, vis, sig, .. }: &ItemFn) -> TokenStream {
    let name = &sig.ident;
    let docs =
        attrs.iter().filter(|attribute| attribute.path().is_ident("doc")).collect::<Vec<_>>();
    if sig.generics.params.is_empty() {
        return quote! {
            #(#docs)*
            #[allow(non_camel_case_types)]
            #[derive(Clone, Copy, Debug)]
            #vis struct #name;
        };
    }
    let (impl_generics, type_generics, where_clause) = sig.generics.split_for_impl();
    let types = sig.generics.type_params().map(|parameter| &parameter.ident);
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug)]
        #vis struct #name #impl_generics #where_clause {
            types: ::core::marker::PhantomData<fn() -> (#(#types,)*)>,
        }

        #(#docs)*
        #vis const fn #name #impl_generics() -> #name #type_generics #where_clause {
            #name { types: ::core::marker::PhantomData }
        }
    }
}

fn implement_body(function: &ItemFn) -> Result<TokenStream> {
    let private = quote!(::warpvec_gpu::__private);
    let (mut types, mut arguments, mut rest) = (Vec::new(), Vec::new(), quote!(__views));
    for input in &function.sig.inputs {
        let FnArg::Typed(syn::PatType { ty, .. }) = input else {
            return Err(Error::new_spanned(input, "a kernel is a free function, not a method"));
        };
        types.push(quote_spanned!(ty.span()=> <fn(&()) -> #ty as #private::Static>::Type));
        arguments.push(quote_spanned!(ty.span()=> #rest.0));
        rest = quote!(#rest.1);
    }
    // An error about a parameter's type then points at the parameters, and not at the attribute.
    let span = function.sig.paren_token.span.join();
    let chain = types.iter().rfold(
        quote_spanned!(span=> ()),
        |tail, head| quote_spanned!(span=> ::warpvec_gpu::__private::Cons<#head, #tail>),
    );
    let params = quote_spanned!(span=> <#chain as ::warpvec_gpu::__private::Chain>::Arguments);

    let checks = types
        .iter()
        .map(|ty| quote_spanned!(ty.span()=> ::warpvec_gpu::__private::Bounds::<#ty>::check();));

    let mut body = function.clone();
    body.attrs.retain(|attribute| {
        !attribute.path().is_ident("doc") && !attribute.path().is_ident("inline")
    });
    body.vis = syn::Visibility::Inherited;
    body.sig.ident = format_ident!("{}_body", function.sig.ident);
    let (name, body_name) = (&function.sig.ident, &body.sig.ident);
    let generics = &function.sig.generics;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let generic_names = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    Ok(quote! {
        impl #impl_generics ::warpvec_gpu::Kernel for #name #type_generics #where_clause {
            type Params = #params;
            type Chain = #chain;

            #[inline(always)]
            fn call(__views: <Self::Chain as #private::Chain>::Views<'_>) {
                // Inlined, so that the state behind the views stays in registers.
                #[inline(always)]
                #[warn(unused_variables)]
                #[allow(clippy::too_many_arguments)]
                #body

                {
                    #[allow(unused_imports)]
                    use #private::Unbounded as _;
                    #(#checks)*
                }
                #body_name::<#(#generic_names),*>(#(#arguments),*)
            }
        }
    })
}

fn instantiate(ty: TokenStream, name: &str, symbol: &str) -> TokenStream {
    // Kernel crates that are built together may have kernels of the same name.
    let [symbol, first_pass, second_pass] = ["", "settle0_", "settle1_"].map(|pass| {
        quote!(::core::concat!(#pass, #symbol, "_in_", ::core::env!("CARGO_CRATE_NAME")))
    });
    quote! {
        #[automatically_derived]
        unsafe impl ::warpvec_gpu::Compiled for #ty {
            const NAME: &'static str = ::core::concat!(::core::module_path!(), "::", #name);
            const SYMBOL: &'static str = #symbol;
            const SETTLE_SYMBOLS: [&'static str; 2] = [#first_pass, #second_pass];
        }

        const _: () = ::warpvec_gpu::__private::check_arguments::<#ty>();

        ::warpvec_gpu::__entry!(#symbol, #ty);
        // A macro cannot ask whether a parameter needs settling. If none does, these are empty.
        ::warpvec_gpu::__entry!(#first_pass, ::warpvec_gpu::__private::Job<::warpvec_gpu::__private::Settle<#ty, 0>>);
        ::warpvec_gpu::__entry!(#second_pass, ::warpvec_gpu::__private::Job<::warpvec_gpu::__private::Settle<#ty, 1>>);
    }
}
