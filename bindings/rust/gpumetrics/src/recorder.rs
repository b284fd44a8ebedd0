use crate::ffi::{Handle, Owned, c_string};
use crate::{Boundary, Context, Error, Plain, Queries, Result, Session, callback, sys};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::sync::Arc;

/// A scope's name that was looked up ahead of time. Good for every session of its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(u64);

impl Name {
    pub fn new(context: &Context, text: &str) -> Result<Self> {
        let name: sys::gpum_name = fetch!(gpum_name_intern(context.as_raw(), c_string(text)?.as_ptr()))?;
        Ok(Self(name.id))
    }
}

/// From [`Session::reserve_scope`]. Give it in place of a name to record a part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReservedScope(pub(crate) u64);

/// Refers to a scope, open or ended, as a parent or a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(crate) u64);

impl From<ReservedScope> for ScopeId {
    fn from(scope: ReservedScope) -> Self {
        Self(scope.0)
    }
}

/// What a scope is called. Text is copied.
#[derive(Clone, Copy, Debug)]
pub enum Label<'a> {
    CText(&'a CStr),
    /// Cut at any NUL that it has.
    Text(&'a str),
    Name(Name),
    Part(ReservedScope),
}

macro_rules! labels {
    ($($variant:ident($type:ty),)*) => {$(
        impl<'a> From<$type> for Label<'a> {
            #[inline]
            fn from(label: $type) -> Self {
                Self::$variant(label)
            }
        }
    )*};
}

labels! {
    CText(&'a CStr),
    Text(&'a str),
    Text(&'a String),
    Name(Name),
    Part(ReservedScope),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ScopeDesc {
    /// Region (the default), draw or call.
    pub boundary: Boundary,
    /// A reserved scope, or an earlier scope of this recorder. Default: the innermost open scope.
    pub parent: Option<ScopeId>,
    /// Yours. It comes back in the row.
    pub tag: u64,
}

/// Allocates only for a long name.
#[inline]
fn with_nul<T>(text: &str, body: impl FnOnce(*const c_char) -> T) -> T {
    const ROOM: usize = 256;
    let mut buffer = [MaybeUninit::<u8>::uninit(); 2 * ROOM];
    // The library guesses a name from its address, so different names are copied to different places.
    let buffer = &mut buffer[text.as_ptr().addr() % ROOM..];
    if text.len() >= ROOM {
        return body([text, "\0"].concat().as_ptr().cast());
    }
    unsafe { buffer.as_mut_ptr().copy_from_nonoverlapping(text.as_ptr().cast(), text.len()) };
    buffer[text.len()].write(0);
    body(buffer.as_ptr().cast())
}

/// Records scopes into one command buffer or context. It takes no lock, so it is not `Sync`.
///
/// It is only ever lent by shared reference: by a [`DeferredRecorder`], or by a GL or CUDA session.
#[derive(Debug)]
pub struct Recorder {
    raw: sys::gpum_recorder,
    unshared: PhantomData<Cell<()>>,
}

impl Recorder {
    pub(crate) fn new(raw: sys::gpum_recorder) -> Self {
        Self { raw, unshared: PhantomData }
    }

    /// For calls through [`sys`].
    pub fn as_raw(&self) -> sys::gpum_recorder {
        self.raw
    }

    /// Begins a region inside the innermost open scope. If that fails, the scope is counted as dropped and the context's
    /// log says why.
    #[inline]
    pub fn scope<'a>(&self, label: impl Into<Label<'a>>) -> Scope<'_> {
        let raw = match label.into() {
            _ if callback::is_running() => sys::gpum_scope::default(),
            Label::CText(text) => unsafe { sys::gpum_scope_begin(self.raw, text.as_ptr()) },
            Label::Text(text) => unsafe {
                sys::gpum_scope_begin_sized(self.raw, text.as_ptr().cast(), text.len() as u64)
            },
            label => self.begin(label, ScopeDesc::default()).0,
        };
        Scope { recorder: self, raw }
    }

    /// The same, with every option and a result.
    #[inline]
    pub fn scope_with<'a>(&self, label: impl Into<Label<'a>>, desc: ScopeDesc) -> Result<Scope<'_>> {
        if callback::is_running() {
            return Err(Error::reentry());
        }
        let (raw, code) = self.begin(label.into(), desc);
        // One that failed is ended too, to keep the recorder's stack balanced.
        let scope = Scope { recorder: self, raw };
        Error::check(code).map(|_| scope)
    }

    #[inline]
    fn begin(&self, label: Label, desc: ScopeDesc) -> (sys::gpum_scope, sys::gpum_result) {
        let parent = sys::gpum_scope { id: desc.parent.map_or(0, |parent| parent.0) };
        let desc = sized!(gpum_scope_desc { boundary: desc.boundary.as_raw(), parent, tag: desc.tag });
        let mut scope = sys::gpum_scope::default();
        let mut begin = |desc| unsafe { sys::gpum_scope_begin_with(self.raw, &desc, &mut scope) };
        let code = match label {
            Label::CText(text) => begin(sys::gpum_scope_desc { name: text.as_ptr(), ..desc }),
            Label::Text(text) => with_nul(text, |name| begin(sys::gpum_scope_desc { name, ..desc })),
            Label::Name(Name(id)) => begin(sys::gpum_scope_desc { interned_name: sys::gpum_name { id }, ..desc }),
            Label::Part(ReservedScope(id)) => {
                begin(sys::gpum_scope_desc { reserved_scope: sys::gpum_scope { id }, ..desc })
            }
        };
        (scope, code)
    }

    /// Says that there has been no work since a scope last began or ended, so the next can share its timestamp.
    #[inline]
    pub fn share_timestamp(&self) -> Result<()> {
        run!(gpum_recorder_share_timestamp(self.raw))
    }

    /// Says which kinds of your own queries may be active from here on.
    pub fn set_own_queries(&self, kinds: Queries) -> Result<()> {
        run!(gpum_recorder_set_own_queries(self.raw, kinds.as_raw()))
    }

    /// While paused it has no query active and skips new scopes.
    pub fn pause(&self) -> Result<()> {
        run!(gpum_recorder_pause(self.raw))
    }

    pub fn resume(&self) -> Result<()> {
        run!(gpum_recorder_resume(self.raw))
    }
}

/// An open scope, which ends when it is dropped. Drop scopes in the reverse of the order in which they began.
#[derive(Debug)]
#[must_use = "a scope that is not bound to a name ends at once"]
pub struct Scope<'a> {
    recorder: &'a Recorder,
    raw: sys::gpum_scope,
}

impl Scope<'_> {
    pub fn id(&self) -> ScopeId {
        ScopeId(self.raw.id)
    }

    /// Takes away the row of this scope, which must be the innermost. Its work and its children go to its parent.
    pub fn hide(&self) -> Result<()> {
        run!(gpum_scope_hide(self.recorder.raw, self.raw))
    }

    /// As dropping it, with a result.
    #[inline]
    pub fn end(self) -> Result<()> {
        let scope = ManuallyDrop::new(self);
        run!(gpum_scope_end(scope.recorder.raw, scope.raw))
    }
}

impl Drop for Scope<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.raw.id != 0 && !callback::is_running() {
            unsafe { sys::gpum_scope_end(self.recorder.raw, self.raw) };
        }
    }
}

/// The [`Recorder`] of one command buffer or list. Dropping it releases it, and results in flight still arrive.
#[derive(Debug)]
pub struct DeferredRecorder<A = Plain> {
    recorder: Recorder,
    /// Until it is used up. The recorder is released first.
    held: Option<(Owned<sys::gpum_recorder>, Arc<Owned<sys::gpum_session>>)>,
    api: PhantomData<fn() -> A>,
}

impl<A> DeferredRecorder<A> {
    pub(crate) fn own(session: &Session<A>, raw: sys::gpum_recorder) -> Self {
        Self { recorder: Recorder::new(raw), held: Some((Owned::new(raw), session.handle.clone())), api: PhantomData }
    }

    /// Ends recording. Call it before the command buffer is ended.
    pub fn end(&mut self) -> Result<()> {
        run!(gpum_recorder_end(self.recorder.raw))
    }
}

impl<A> Deref for DeferredRecorder<A> {
    type Target = Recorder;

    fn deref(&self) -> &Recorder {
        &self.recorder
    }
}

/// Gives `take` the recorders' handles, null for `None`. Those that it uses up no longer keep their session alive.
pub(crate) fn hand_over<'r, A: 'r>(
    recorders: impl IntoIterator<Item = Option<&'r mut DeferredRecorder<A>>>,
    take: impl FnOnce(&[sys::gpum_recorder]) -> Result<()>,
) -> Result<()> {
    let recorders: Vec<_> = recorders.into_iter().collect();
    let handles: Vec<_> = recorders.iter().map(|r| r.as_ref().map(|r| r.recorder.raw).unwrap_or_default()).collect();
    let result = take(&handles);
    for recorder in recorders.into_iter().flatten().filter(|recorder| !recorder.recorder.raw.is_alive()) {
        recorder.held = None;
    }
    result
}
