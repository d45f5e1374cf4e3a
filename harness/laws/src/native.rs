//! Carries out operations on a Rust kind, in this process.

use std::{
    any::{Any, type_name},
    borrow::Borrow,
    cell::{Cell, RefCell},
    collections::BTreeMap,
    hint::black_box,
    panic::{self, AssertUnwindSafe},
    sync::Once,
    time::Instant,
};

use castally_engine::{Accumulate, Equality, MergeOrder};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    ElementType, Likeness, Runtime,
    under_test::{About, Lost, Operation, Reply, Slot, Term, UnderTest},
};

/// A kind whose items can be read from JSON, and whose values can be compared and shown.
pub trait Checkable:
    Accumulate<Item: ToOwned<Owned: DeserializeOwned>, Value: PartialEq + Serialize + 'static>
{
}

impl<A> Checkable for A where
    A: Accumulate<Item: ToOwned<Owned: DeserializeOwned>, Value: PartialEq + Serialize + 'static>
{
}

type Owned<A> = <<A as Accumulate>::Item as ToOwned>::Owned;

pub struct Native<A> {
    about: About,
    initial: A,
    slots: BTreeMap<Slot, A>,
}

impl<A: Checkable> Native<A> {
    pub fn new(initial: A) -> Self {
        let samples = [
            (ElementType::Float, json!(0.5)),
            (ElementType::Int, json!(1)),
            (ElementType::String, json!("a")),
        ];
        let fitting = samples.iter().find(|(_, sample)| Owned::<A>::deserialize(sample).is_ok());
        let about = About {
            name: type_name::<A>().into(),
            runtime: Runtime::Rust,
            terms: vec![Term::bare(match size_of::<Owned<A>>() {
                0 => Vec::new(),
                _ => vec![fitting.map_or(ElementType::Int, |sample| sample.0)],
            })],
            notes: Vec::new(),
            equality: match A::EQUALITY {
                Equality::Exact => Likeness::Exact,
                Equality::Rounding | Equality::Bounded => Likeness::Rounding,
            },
            commutative: A::MERGE_ORDER == MergeOrder::Any,
        };
        Self { about, initial, slots: BTreeMap::new() }
    }

    fn item(element: &Value) -> Result<Owned<A>, String> {
        let element = if size_of::<Owned<A>>() == 0 { &Value::Null } else { element };
        Deserialize::deserialize(element).map_err(|error| error.to_string())
    }

    fn state(&self, slot: Slot) -> Result<&A, String> {
        self.slots.get(&slot).ok_or_else(|| "an earlier operation failed".into())
    }

    /// Times a change to the state in `slot`.
    fn change(&mut self, slot: Slot, change: impl FnOnce(&mut A)) -> f64 {
        let started = Instant::now();
        self.slots.get_mut(&slot).map(black_box).map(change);
        started.elapsed().as_secs_f64()
    }

    fn perform(&mut self, operation: &Operation) -> Result<Reply, String> {
        let mut reply = Reply::default();
        let (to, made) = match *operation {
            Operation::New { to } => (to, self.initial.zero()),
            Operation::Zero { to, from } => (to, self.state(from)?.zero()),
            Operation::Copy { to, from } => (to, self.state(from)?.clone()),
            Operation::Reset { to } => (to, self.state(to)?.zero()),
            Operation::Ship { to, from } => {
                let bytes = postcard::to_stdvec(self.state(from)?).map_err(|e| e.to_string())?;
                reply.bytes = bytes.len() as u64;
                (to, postcard::from_bytes(&bytes).map_err(|error| error.to_string())?)
            }
            Operation::Merge { to, from } => {
                let other = self.slots.remove(&from).ok_or("an earlier operation failed")?;
                reply.seconds = self.change(to, |state| state.merge(&other));
                (from, other)
            }
            Operation::Add { to, ref elements, .. } => {
                let items: Vec<_> = elements.iter().map(Self::item).collect::<Result<_, _>>()?;
                let add_all = |state: &mut A| {
                    items.iter().for_each(|item| state.add(black_box(item).borrow()));
                };
                return Ok(Reply { seconds: self.change(to, add_all), ..reply });
            }
            Operation::Value { from } => {
                let value = self.state(from)?.value().map_err(|unreadable| unreadable.0)?;
                // What is not JSON, such as a map with pairs for keys, is shown as it is sent.
                let shown = serde_json::to_value(&value)
                    .or_else(|_| {
                        postcard::to_stdvec(&value).map(|bytes| format!("{bytes:02x?}").into())
                    })
                    .map_err(|error| error.to_string())?;
                return Ok(Reply { value: shown, own: Some(Box::new(value)), ..reply });
            }
            Operation::IsZero { .. } | Operation::Heartbeat { .. } => {
                unreachable!("only the JVM is asked")
            }
        };
        self.slots.insert(to, made);
        Ok(reply)
    }
}

impl<A: Checkable> UnderTest for Native<A> {
    fn about(&self) -> &About {
        &self.about
    }

    fn run(&mut self, operations: &[Operation]) -> Result<Vec<Reply>, Lost> {
        let replies = operations.iter().map(|operation| {
            let performed = quietly(|| self.perform(operation)).flatten();
            performed.unwrap_or_else(|error| Reply { error: Some(error), ..Reply::default() })
        });
        Ok(replies.collect())
    }

    fn equal(&self, a: &Reply, b: &Reply) -> bool {
        let [a, b] =
            [a, b].map(|reply| reply.own.as_deref().and_then(<dyn Any>::downcast_ref::<A::Value>));
        a.is_some() && a == b
    }
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Turns a panic into its message, unprinted: shrinking may repeat it hundreds of times.
fn quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match CATCHING.get() {
            true => {
                let place = info.location().map(|at| format!(" ({}:{})", at.file(), at.line()));
                let message = info.payload_as_str().unwrap_or_default();
                CAUGHT.set(format!("a panic: {message}{}", place.unwrap_or_default()));
            }
            false => previous(info),
        }));
    });
    CATCHING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(false);
    result.map_err(|_| CAUGHT.take())
}
