//! Rows end to end, each `u32le key length, u32le value length, key, value`.

/// The value length that marks a deletion.
const DELETED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    pub key: &'a [u8],
    /// `None` deletes the key.
    pub value: Option<&'a [u8]>,
}

/// Begins a row whose key and value the caller then appends.
pub fn push_header(chunk: &mut Vec<u8>, key_length: usize, value_length: Option<usize>) {
    chunk.extend((key_length as u32).to_le_bytes());
    chunk.extend(value_length.map_or(DELETED, |length| length as u32).to_le_bytes());
}

impl Row<'_> {
    pub fn append_to(&self, chunk: &mut Vec<u8>) {
        push_header(chunk, self.key.len(), self.value.map(<[u8]>::len));
        chunk.extend_from_slice(self.key);
        chunk.extend_from_slice(self.value.unwrap_or_default());
    }
}

/// `None` if the chunk ends inside a row.
pub fn read_rows(mut chunk: &[u8]) -> Option<Vec<Row<'_>>> {
    let mut rows = Vec::new();
    while !chunk.is_empty() {
        let mut length = || Some(u32::from_le_bytes(chunk.split_off(..4)?.try_into().ok()?));
        let (key_length, value_length) = (length()?, length()?);
        let key = chunk.split_off(..key_length as usize)?;
        let value = match value_length {
            DELETED => None,
            length => Some(chunk.split_off(..length as usize)?),
        };
        rows.push(Row { key, value });
    }
    Some(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_whole_rows_and_refuses_cut_ones() {
        let rows = [
            Row { key: b"", value: Some(b"") },
            Row { key: b"gone", value: None },
            Row { key: b"key", value: Some(b"value") },
        ];
        let mut chunk = Vec::new();
        rows.iter().for_each(|row| row.append_to(&mut chunk));
        assert_eq!(read_rows(&chunk).unwrap(), rows);
        let whole = (0..chunk.len()).filter(|&end| read_rows(&chunk[..end]).is_some());
        assert_eq!(whole.collect::<Vec<_>>(), [0, 8, 20]);
    }
}
