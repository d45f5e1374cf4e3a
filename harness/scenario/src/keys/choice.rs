//! Keys that hold one of a few words, which the model's enums name and describe.

use castally_engine::fault::WindowPhase;
use schemars::JsonSchema;
use serde::{Deserialize, de::IntoDeserializer};

use super::{Form, Setting, setting::scalar};
use crate::{
    BackendName, Compression, Counting, Escape, FaultKind, LookupBy, Malformed, Runtime,
    Serializer, Shape, SparkApi, SparkSerializer, Strategy, error::Problem, file::Node, suggest,
};

/// The words of an enum, from the schema that its derive and its comments give.
fn words<T: JsonSchema>() -> Vec<(String, String)> {
    let schema = schemars::schema_for!(T).to_value();
    let groups = schema["oneOf"].as_array().map_or(std::slice::from_ref(&schema), Vec::as_slice);
    let mut words = Vec::new();
    for group in groups {
        let plain =
            group["enum"].as_array().into_iter().flatten().map(|word| (word.as_str(), Some("")));
        let described = (group["const"].as_str(), group["description"].as_str());
        let pairs = plain.chain([described]).filter_map(|(word, meaning)| word.zip(meaning));
        words.extend(pairs.map(|(word, meaning)| (word.into(), meaning.replace('\n', " "))));
    }
    words
}

macro_rules! choices {
    ($($type:ty),*) => {$(
        impl Setting for $type {
            fn form() -> Form {
                Form::Choice(words::<Self>())
            }

            fn read(node: &Node) -> Result<Self, Problem> {
                let word = scalar(node, "a word")?;
                Self::deserialize(word.as_str().into_deserializer()).map_err(
                    |_: serde::de::value::Error| unknown_word(node, &word, &words::<Self>()),
                )
            }

            fn write(&self) -> toml::Value {
                toml::Value::try_from(self).expect("a choice is written as a word")
            }
        }
    )*};
}

choices!(
    BackendName,
    Serializer,
    Compression,
    Strategy,
    Counting,
    Malformed,
    Escape,
    Shape,
    LookupBy,
    SparkSerializer,
    SparkApi,
    Runtime,
    FaultKind,
    WindowPhase
);

fn unknown_word(node: &Node, word: &str, words: &[(String, String)]) -> Problem {
    let help = suggest::advice(word, words.iter().map(|(word, _)| word.as_str()));
    node.problem(format!("`{word}` is not one of the choices"), help)
}
