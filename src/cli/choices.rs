use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use strum::{EnumMessage, VariantArray};

/// Parses the name of a variant of an enum that knows no clap. Its doc comments are the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + EnumMessage + Into<&'static str> + Copy + Send + Sync,
{
    let describe = |&variant: &T| {
        let help = variant.get_documentation().unwrap_or_default().trim_end_matches('.');
        PossibleValue::new(variant.into()).help(help)
    };
    let find = |name: String| T::VARIANTS.iter().copied().find(|&variant| variant.into() == name).ok_or("no such name");
    PossibleValuesParser::new(T::VARIANTS.iter().map(describe)).try_map(find)
}
