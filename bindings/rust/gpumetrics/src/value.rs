use crate::{Status, Storage, sys};
use std::fmt;

/// A measured number, in its metric's own type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    U64(u64),
    I64(i64),
    F32(f32),
    F64(f64),
    Bool(bool),
}

impl Number {
    /// Its eight bytes, as in a batch.
    pub fn to_bits(self) -> u64 {
        match self {
            Self::U64(number) => number,
            Self::I64(number) => number as u64,
            Self::F32(number) => number.to_bits().into(),
            Self::F64(number) => number.to_bits(),
            Self::Bool(number) => number.into(),
        }
    }

    /// Its eight bytes as a value of `storage`. A float is rounded. `None` if an integer or a boolean cannot hold it.
    pub fn to_bits_as(self, storage: Storage) -> Option<u64> {
        let whole = |number: f64| (number.fract() == 0.0).then_some(number as i128);
        let (float, integer) = match self {
            Self::U64(number) => (number as f64, Some(number.into())),
            Self::I64(number) => (number as f64, Some(number.into())),
            Self::F32(number) => (number.into(), whole(number.into())),
            Self::F64(number) => (number, whole(number)),
            Self::Bool(number) => (number.into(), Some(number.into())),
        };
        let converted = match storage {
            Storage::U64 => Self::U64(integer?.try_into().ok()?),
            Storage::U32 => Self::U64(u32::try_from(integer?).ok()?.into()),
            Storage::I64 => Self::I64(integer?.try_into().ok()?),
            Storage::F32 => Self::F32(float as f32),
            Storage::F64 => Self::F64(float),
            Storage::BOOL => Self::Bool(integer?.try_into().ok()?),
            _ => return None,
        };
        Some(converted.to_bits())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::U64(number) => number.fmt(f),
            Self::I64(number) => number.fmt(f),
            Self::F32(number) => number.fmt(f),
            Self::F64(number) => number.fmt(f),
            Self::Bool(number) => u8::from(*number).fmt(f),
        }
    }
}

/// A number, or the reason that there is none. It displays as whichever it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub(crate) bits: u64,
    pub(crate) storage: Storage,
    pub(crate) status: Status,
}

impl Value {
    pub fn status(self) -> Status {
        self.status
    }

    /// The number if it is valid, or else its status.
    #[inline]
    pub fn get(self) -> Result<Number, Status> {
        if self.status == Status::VALID { self.number().ok_or(Status::UNSUPPORTED) } else { Err(self.status) }
    }

    /// The number if it is valid and unsigned.
    #[inline]
    pub fn as_u64(self) -> Option<u64> {
        (self.status == Status::VALID && matches!(self.storage, Storage::U64 | Storage::U32)).then_some(self.bits)
    }

    /// NaN unless it is valid.
    pub fn to_f64(self) -> f64 {
        unsafe { sys::gpum_value_to_double(self.bits, self.storage.as_raw(), self.status.as_raw()) }
    }

    /// What was counted of a partial value, if anything.
    pub fn lower_bound(self) -> Option<Number> {
        self.number().filter(|_| self.status == Status::PARTIAL && self.bits != sys::GPUM_NO_VALUE)
    }

    #[inline]
    fn number(self) -> Option<Number> {
        Some(match self.storage {
            Storage::U64 | Storage::U32 => Number::U64(self.bits),
            Storage::I64 => Number::I64(self.bits as i64),
            Storage::F32 => Number::F32(f32::from_bits(self.bits as u32)),
            Storage::F64 => Number::F64(f64::from_bits(self.bits)),
            Storage::BOOL => Number::Bool(self.bits != 0),
            _ => return None,
        })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.get() {
            Ok(number) => number.fmt(f),
            // A precision is meant for the number, and would cut the name short.
            Err(status) if f.precision().is_some() => write!(f, "{status:>0$}", f.width().unwrap_or(0)),
            Err(status) => status.fmt(f),
        }
    }
}
