//! What the laws need of an accumulator in any language: a few operations on numbered states.

use std::any::Any;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ElementType, Likeness};

/// Where an accumulator runs, which decides the laws that apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    Rust,
    Jvm,
    Python,
}

impl Runtime {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Jvm => "jvm",
            Self::Python => "python",
        }
    }
}

/// The number of a state. Writing to a slot replaces what it held.
pub type Slot = usize;

/// One request of the adapter protocol.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum Operation {
    /// The accumulator as the driver creates it.
    New {
        to: Slot,
    },
    /// The state with which a task starts, when the driver holds `from`.
    Zero {
        to: Slot,
        from: Slot,
    },
    /// Adds `term` for each element, inside a task.
    Add {
        to: Slot,
        term: String,
        elements: Vec<Value>,
        partition: usize,
        attempt: usize,
    },
    Merge {
        to: Slot,
        from: Slot,
    },
    Copy {
        to: Slot,
        from: Slot,
    },
    Reset {
        to: Slot,
    },
    /// Serializes and deserializes, as on the way from a task to the driver.
    Ship {
        to: Slot,
        from: Slot,
    },
    Value {
        from: Slot,
    },
    IsZero {
        from: Slot,
    },
    /// Serializes `from`, and after `pause` objects lets another thread add the elements to it.
    Heartbeat {
        from: Slot,
        pause: usize,
        term: String,
        elements: Vec<Value>,
    },
}

impl Operation {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::New { .. } => "creating the accumulator",
            Self::Zero { .. } => "making a task's zero",
            Self::Add { .. } => "add",
            Self::Merge { .. } => "merge",
            Self::Copy { .. } => "copy",
            Self::Reset { .. } => "reset",
            Self::Ship { .. } => "serialization",
            Self::Value { .. } => "reading the value",
            Self::IsZero { .. } => "isZero",
            Self::Heartbeat { .. } => "an add during a heartbeat",
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    /// What the operation threw.
    pub error: Option<String>,
    pub value: Value,
    /// Spent inside `add` or `merge`.
    pub seconds: f64,
    /// The size of a shipped state.
    pub bytes: u64,
    /// A Rust value as its own type.
    #[serde(skip)]
    pub own: Option<Box<dyn Any>>,
}

/// The subject hung or exited, and takes no more operations.
#[derive(Clone, Debug)]
pub struct Lost(pub String);

/// One way in which a task may add an element.
#[derive(Clone, Debug, Deserialize)]
pub struct Term {
    /// An expression in the element `x`, or for a pair in its key `k` and its value `v`.
    pub text: String,
    /// The types of `x` or `k` to generate, the likeliest first.
    pub elements: Vec<ElementType>,
    pub pair: bool,
    /// A guess may put a number where a count belongs, so its numbers stay positive and modest.
    pub guessed: bool,
    /// Whether the class's types or its script show that it takes terms of this shape.
    pub seen: bool,
}

impl Term {
    /// The element itself.
    pub fn bare(elements: Vec<ElementType>) -> Self {
        Self { text: "x".into(), elements, pair: false, guessed: false, seen: true }
    }
}

/// What a subject says of itself.
#[derive(Clone, Debug)]
pub struct About {
    pub name: String,
    pub runtime: Runtime,
    /// The ways in which it may want an element wrapped, the likeliest first.
    pub terms: Vec<Term>,
    /// What was guessed to create it.
    pub notes: Vec<String>,
    /// The loosest likeness under which two values are equal.
    pub equality: Likeness,
    /// Whether it promises the same value for every order of merges.
    pub commutative: bool,
}

pub trait UnderTest {
    fn about(&self) -> &About;

    /// Carries out the operations in order, with a reply for each.
    fn run(&mut self, operations: &[Operation]) -> Result<Vec<Reply>, Lost>;

    /// Whether two values are equal by an equality of their own.
    fn equal(&self, _: &Reply, _: &Reply) -> bool {
        false
    }

    /// How many lines it has printed, and the first.
    fn printed(&self) -> Option<(u64, String)> {
        None
    }
}
