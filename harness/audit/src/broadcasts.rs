//! Broadcasts, from the pieces that the driver stores and drops.

use std::collections::BTreeMap;

use serde::Serialize;

/// How many of the largest broadcasts are listed.
const LISTED: usize = 10;
/// How many live broadcasts are followed. The oldest beyond it are taken to stay live.
const FOLLOWED: usize = 20_000;

/// Sizes are as sent: serialized, and compressed unless the job turned that off.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Broadcasts {
    pub count: u64,
    pub bytes: u64,
    /// Those that the driver still held when the log ended.
    pub live_count: u64,
    pub live_bytes: u64,
    pub largest: Vec<Broadcast>,
    /// Spark also broadcasts each stage's code, with all that its closures captured. Those are
    /// counted here and not above.
    pub stage_code_count: u64,
    pub largest_stage_code_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Broadcast {
    pub id: u64,
    pub bytes: u64,
    pub pieces: u32,
    pub live: bool,
}

#[derive(Default)]
pub(crate) struct Account {
    closed: Broadcasts,
    live: BTreeMap<u64, Live>,
    /// Spark logs a stage just before it broadcasts the stage's code.
    pub expects_stage_code: bool,
}

struct Live {
    is_stage_code: bool,
    /// The size of each piece, and whether it is still stored.
    pieces: BTreeMap<u32, (u64, bool)>,
    stored: usize,
}

impl Account {
    pub fn store(&mut self, id: u64, piece: u32, bytes: u64) {
        let live = self.live.entry(id).or_insert_with(|| {
            let is_stage_code = std::mem::take(&mut self.expects_stage_code);
            Live { is_stage_code, pieces: BTreeMap::new(), stored: 0 }
        });
        // A piece is logged again when it moves to disk.
        let was_stored = live.pieces.insert(piece, (bytes, true)).is_some_and(|(_, stored)| stored);
        live.stored += usize::from(!was_stored);
        if self.live.len() > FOLLOWED
            && let Some((id, oldest)) = self.live.pop_first()
        {
            self.close(id, &oldest);
        }
    }

    pub fn drop_piece(&mut self, id: u64, piece: u32) {
        let Some(live) = self.live.get_mut(&id) else { return };
        let was_stored =
            live.pieces.get_mut(&piece).is_some_and(|(_, stored)| std::mem::take(stored));
        live.stored -= usize::from(was_stored);
        if live.stored == 0
            && let Some(dropped) = self.live.remove(&id)
        {
            self.close(id, &dropped);
        }
    }

    /// Closes the account of an application, and gives the sum of all so far.
    pub fn settle(&mut self) -> Option<Broadcasts> {
        for (id, live) in std::mem::take(&mut self.live) {
            self.close(id, &live);
        }
        (self.closed.count + self.closed.stage_code_count > 0).then(|| self.closed.clone())
    }

    fn close(&mut self, id: u64, broadcast: &Live) {
        let all = &mut self.closed;
        let bytes =
            broadcast.pieces.values().fold(0u64, |sum, (bytes, _)| sum.saturating_add(*bytes));
        if broadcast.is_stage_code {
            all.stage_code_count += 1;
            all.largest_stage_code_bytes = all.largest_stage_code_bytes.max(bytes);
            return;
        }
        let live = broadcast.stored > 0;
        all.count += 1;
        all.bytes = all.bytes.saturating_add(bytes);
        all.live_count += u64::from(live);
        all.live_bytes = all.live_bytes.saturating_add(if live { bytes } else { 0 });
        let place = all.largest.partition_point(|larger| larger.bytes >= bytes);
        all.largest
            .insert(place, Broadcast { id, bytes, pieces: broadcast.pieces.len() as u32, live });
        all.largest.truncate(LISTED);
    }
}
