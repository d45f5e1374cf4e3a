//! Many strings in one buffer.

/// Many strings in one buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    text: String,
    ends: Vec<u64>,
}

impl Texts {
    pub fn with_capacity(strings: usize, bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ends: Vec::with_capacity(strings) }
    }

    /// The strings of `text` that end at `ends`, if those cut it into whole strings.
    pub(super) fn from_parts(text: String, ends: Vec<u64>) -> Option<Self> {
        let whole = ends.is_sorted()
            && ends.last().map_or(0, |&end| end) == text.len() as u64
            && ends.iter().all(|&end| text.is_char_boundary(end as usize));
        whole.then_some(Self { text, ends })
    }

    pub(super) fn parts(&self) -> (&str, &[u64]) {
        (&self.text, &self.ends)
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.push_with(|buffer| buffer.push_str(text));
    }

    /// Adds the string that `append` writes to the end of the buffer.
    #[inline]
    pub(super) fn push_with(&mut self, append: impl FnOnce(&mut String)) {
        append(&mut self.text);
        self.ends.push(self.text.len() as u64);
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[index] as usize]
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
