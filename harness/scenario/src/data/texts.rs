//! Many strings in one buffer.

use std::borrow::Cow;

use super::Numbers;

/// Many strings in one buffer, which can be a mapped file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    text: Cow<'static, str>,
    ends: Numbers<u64>,
}

impl Texts {
    pub fn with_capacity(strings: usize, bytes: usize) -> Self {
        let ends = Numbers::from_words(Vec::with_capacity(strings));
        Self { text: String::with_capacity(bytes).into(), ends }
    }

    /// The strings of `text` that end at `ends`, if those cut it into whole strings.
    pub(super) fn from_parts(text: Cow<'static, str>, ends: Numbers<u64>) -> Option<Self> {
        let whole = ends.iter().is_sorted()
            && ends.iter().next_back().unwrap_or(0) == text.len() as u64
            && ends.iter().all(|end| text.is_char_boundary(end as usize));
        whole.then_some(Self { text, ends })
    }

    pub(super) fn parts(&self) -> (&str, &Numbers<u64>) {
        (&self.text, &self.ends)
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.push_with(|buffer| buffer.push_str(text));
    }

    /// Adds the string that `append` writes to the end of the buffer.
    #[inline]
    pub(super) fn push_with(&mut self, append: impl FnOnce(&mut String)) {
        append(self.text.to_mut());
        self.ends.push(self.text.len() as u64);
    }

    pub(super) fn clear(&mut self) {
        self.text.to_mut().clear();
        self.ends.clear();
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends.get(before));
        &self.text[start as usize..self.ends.get(index) as usize]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The length of all the strings together.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl<Text: AsRef<str>> FromIterator<Text> for Texts {
    fn from_iter<I: IntoIterator<Item = Text>>(strings: I) -> Self {
        let mut texts = Self::default();
        strings.into_iter().for_each(|text| texts.push(text.as_ref()));
        texts
    }
}
