import type { JournalRecord } from '../views/index.ts';

/**
 * A record without the images of its tool results, which can be megabytes each. The page draws none,
 * and a result's text says what it was. They are in transcripts, and in a call that waits for a hook.
 */
export function withoutImages(record: JournalRecord): JournalRecord {
  const { entries, actors } = record;

  return {
    ...record,
    entries: entries?.map((added) => ({ ...added, entry: stripped(added.entry) })),
    actors:
      actors &&
      Object.fromEntries(
        Object.entries(actors).map(([address, actor]) => [
          address,
          actor && { ...actor, context: stripped(actor.context) },
        ]),
      ),
  };
}

function stripped<Holder>(holder: Holder): Holder {
  return 'images' in Object(holder) ? { ...holder, images: undefined } : holder;
}
