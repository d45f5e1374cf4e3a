//! A list of numbers that can lie in a mapped file.

use std::{borrow::Cow, marker::PhantomData};

/// Numbers in the little-endian bytes of the wire format, at any alignment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Numbers<T> {
    words: Cow<'static, [[u8; 8]]>,
    number: PhantomData<T>,
}

/// A number of eight bytes.
pub trait Word: Copy {
    fn from_bytes(bytes: [u8; 8]) -> Self;
    fn to_bytes(self) -> [u8; 8];
}

macro_rules! words {
    ($($number:ty),*) => {$(
        impl Word for $number {
            #[inline]
            fn from_bytes(bytes: [u8; 8]) -> Self {
                Self::from_le_bytes(bytes)
            }

            #[inline]
            fn to_bytes(self) -> [u8; 8] {
                self.to_le_bytes()
            }
        }
    )*};
}

words!(u64, i64, f64);

impl<T: Word> Numbers<T> {
    pub(super) fn from_words(words: impl Into<Cow<'static, [[u8; 8]]>>) -> Self {
        Self { words: words.into(), number: PhantomData }
    }

    pub(super) fn words(&self) -> &[[u8; 8]] {
        &self.words
    }

    #[inline]
    pub(super) fn push(&mut self, number: T) {
        self.words.to_mut().push(number.to_bytes());
    }

    pub(super) fn clear(&mut self) {
        self.words.to_mut().clear();
    }

    #[inline]
    pub fn get(&self, index: usize) -> T {
        T::from_bytes(self.words[index])
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = T> {
        self.words.iter().map(|&word| T::from_bytes(word))
    }
}

impl<T: Word> FromIterator<T> for Numbers<T> {
    fn from_iter<I: IntoIterator<Item = T>>(numbers: I) -> Self {
        Self::from_words(Vec::from_iter(numbers.into_iter().map(T::to_bytes)))
    }
}

#[cfg(test)]
impl<T: Word + PartialEq, const N: usize> PartialEq<[T; N]> for Numbers<T> {
    fn eq(&self, other: &[T; N]) -> bool {
        self.iter().eq(*other)
    }
}
