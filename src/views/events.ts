import type { JournalRecord } from '../kernel/record.ts';
import { noticesOf, type PublicNotice, type PublicNotices } from './notices.ts';

const EVENT_VERSION = 1;

interface Stamp {
  /** The same in the live stream and in the log. */
  id: string;
  /** The record that holds it. */
  seq: number;
  version: number;
  time: string;
}

export type RunEvent<Type extends keyof PublicNotices = keyof PublicNotices> = {
  [T in Type]: Stamp & PublicNotice<T> & (T extends 'waiting' ? { until: string } : unknown);
}[Type];

/**
 * The public events that a record holds.
 *
 * @example
 * run.on('commit', (record) => console.log(eventsOf(record)));
 */
export function eventsOf(record: JournalRecord): RunEvent[] {
  const { seq, time } = record;

  return noticesOf(record).map((notice, position) => {
    const stamp = {
      id: `evt_${seq}_${position}`,
      seq,
      version: EVENT_VERSION,
      time: new Date(time).toISOString(),
    };

    if (notice.type !== 'waiting') return { ...stamp, ...notice };
    return { ...stamp, ...notice, until: new Date(time + notice.ms).toISOString() };
  });
}
