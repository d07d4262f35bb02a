//! Finds an [`Accumulator`] by its name, and hides its type from the rest of the engine.

use std::any::Any;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Map, Value as Json};

use crate::encoding::{append_to, take_from};
use crate::{Accumulator, Batch, Input, Result, Value};

/// Makes an [`Accumulator`] known to every plan.
macro_rules! register {
    ($accumulator:ty) => {
        inventory::submit!($crate::registry::Registration::of::<$accumulator>());
    };
}
pub(crate) use register;

/// An entry of the registry: an action's name, and the parser of its options.
pub(crate) struct Registration {
    kind: &'static str,
    parse: fn(Json) -> serde_json::Result<ActionKind>,
}

inventory::collect!(Registration);

impl Registration {
    pub(crate) const fn of<A: Accumulator>() -> Self {
        Self { kind: A::KIND, parse: |options| A::deserialize(options).map(ActionKind::new) }
    }
}

/// An accumulator of any type, with its options.
#[derive(Clone)]
pub struct ActionKind(Arc<dyn AnyAccumulator>);

/// An [`Accumulator`] with its type erased.
pub trait AnyAccumulator: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn has_rows(&self) -> bool;
    fn options(&self) -> serde_json::Result<Json>;
    fn input(&self) -> Input<'_>;
    fn check(&self) -> Result<()>;
    fn num_bins(&self) -> usize;
    fn start(self: Arc<Self>, columns: &[String]) -> Partial;
    fn decode(self: Arc<Self>, columns: &[String], bytes: &mut &[u8]) -> Option<Partial>;
}

impl ActionKind {
    pub(crate) fn new(accumulator: impl Accumulator) -> Self {
        Self(Arc::new(Typed(accumulator)))
    }

    /// Downcasts the accumulator. None unless it is an `A`.
    pub(crate) fn get<A: Accumulator>(&self) -> Option<&A> {
        (&*self.0 as &dyn Any).downcast_ref().map(|Typed(accumulator)| accumulator)
    }

    pub(crate) fn start(&self, columns: &[String]) -> Partial {
        Arc::clone(&self.0).start(columns)
    }

    /// Decodes a partial from the start of `bytes`. None if it does not fit the action.
    pub(crate) fn decode(&self, columns: &[String], bytes: &mut &[u8]) -> Option<Partial> {
        Arc::clone(&self.0).decode(columns, bytes)
    }
}

impl std::ops::Deref for ActionKind {
    type Target = dyn AnyAccumulator;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// The serialised form of an accumulator: its kind beside its options.
#[derive(Serialize, Deserialize)]
struct Tagged<Options> {
    kind: String,
    #[serde(flatten)]
    options: Options,
}

impl Serialize for ActionKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let options = self.options().map_err(ser::Error::custom)?;
        Tagged { kind: self.name().into(), options }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ActionKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let Tagged::<Map<_, _>> { kind, options } = Tagged::deserialize(deserializer)?;
        let registration =
            inventory::iter::<Registration>().find(|registration| registration.kind == kind);
        let registration =
            registration.ok_or_else(|| de::Error::custom(format!("unknown action {kind:?}")))?;
        (registration.parse)(options.into()).map_err(de::Error::custom)
    }
}

/// Adapts an [`Accumulator`] to [`AnyAccumulator`].
struct Typed<A>(A);

impl<A: Accumulator> AnyAccumulator for Typed<A> {
    fn name(&self) -> &'static str {
        A::KIND
    }

    fn has_rows(&self) -> bool {
        A::HAS_ROWS
    }

    fn options(&self) -> serde_json::Result<Json> {
        serde_json::to_value(&self.0)
    }

    fn input(&self) -> Input<'_> {
        self.0.input()
    }

    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn num_bins(&self) -> usize {
        self.0.num_bins()
    }

    fn start(self: Arc<Self>, columns: &[String]) -> Partial {
        Box::new(TypedPartial { partial: self.0.start(columns), accumulator: self })
    }

    fn decode(self: Arc<Self>, columns: &[String], bytes: &mut &[u8]) -> Option<Partial> {
        let partial = take_from(bytes).filter(|partial| self.0.fits(partial, columns))?;
        Some(Box::new(TypedPartial { partial, accumulator: self }))
    }
}

/// One action's result for some of the entries.
pub type Partial = Box<dyn AnyPartial>;

/// A partial and its [`Accumulator`], with their types erased.
pub trait AnyPartial: Any + Send + Sync {
    fn update(&mut self, batch: &mut Batch) -> Result<()>;
    fn close(&mut self);
    /// Closes both partials, and merges them. `later` must be of the same action.
    fn merge(&mut self, later: Partial);
    fn finish(self: Box<Self>) -> Value;
    fn row_bytes(&self) -> usize;
    /// Appends the encoded partial to `bytes`. It must be closed.
    fn encode(&self, bytes: &mut Vec<u8>);
}

impl dyn AnyPartial {
    /// Downcasts the partial. None unless it is that of an `A`.
    pub fn get<A: Accumulator>(&mut self) -> Option<&mut A::Partial> {
        (self as &mut dyn Any).downcast_mut().map(|TypedPartial::<A> { partial, .. }| partial)
    }
}

/// Merges two lists of partials, action by action. `later` is of the entries that follow.
pub fn merged(mut earlier: Vec<Partial>, later: Vec<Partial>) -> Vec<Partial> {
    earlier.iter_mut().zip(later).for_each(|(earlier, later)| earlier.merge(later));
    earlier
}

/// Adapts an accumulator's partial to [`AnyPartial`].
struct TypedPartial<A: Accumulator> {
    accumulator: Arc<Typed<A>>,
    partial: A::Partial,
}

impl<A: Accumulator> AnyPartial for TypedPartial<A> {
    fn update(&mut self, batch: &mut Batch) -> Result<()> {
        self.accumulator.0.update(&mut self.partial, batch)
    }

    fn close(&mut self) {
        self.accumulator.0.close(&mut self.partial);
    }

    fn merge(&mut self, mut later: Partial) {
        self.close();
        later.close();
        let later: Box<Self> = (later as Box<dyn Any>).downcast().expect("it is of this action");
        self.accumulator.0.merge(&mut self.partial, later.partial);
    }

    fn finish(mut self: Box<Self>) -> Value {
        self.close();
        self.accumulator.0.finish(self.partial)
    }

    fn row_bytes(&self) -> usize {
        self.accumulator.0.row_bytes(&self.partial)
    }

    fn encode(&self, bytes: &mut Vec<u8>) {
        append_to(bytes, &self.partial);
    }
}
