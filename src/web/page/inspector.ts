import { createBrowserInspector } from '@statelyai/inspect';
import type { AnyActorRef } from 'xstate';
import { type ChartName, protocol } from '../../../machines/index.ts';
import { type ActorSnapshot, type Address, chartOf } from '../../views/index.ts';
import type { Player } from './model/player.ts';

/** Further ahead than this is a jump: the inspector gets where it ends, and not each record. */
const LONGEST_REPLAY = 200;

/**
 * Opens Stately's inspector and shows it the team at the playhead. No XState actor runs here, so
 * it is fed by hand, from window to window. Returns the way to stop.
 */
export function feedInspector(player: Player): () => void {
  const inspector = createBrowserInspector({
    // The defaults cut deep charts short, and forget actors while the window is still loading.
    serializationDepthLimit: 50,
    maxDeferredEvents: 50_000,
    serialize: (event) =>
      event.type === '@xstate.actor' ? { ...event, name: event.sessionId } : event,
  });

  const sent = new Map<Address, string>();
  let seq: number | undefined;

  function show(
    address: Address,
    { value, context }: ActorSnapshot,
    type = 'partitur.commit',
  ): void {
    const snapshot = { status: 'active', value, context } as const;
    const text = JSON.stringify(snapshot);
    // This script has only the built-in machines.
    const isChanged = chartOf(address) in player.playback.changedCharts;
    if (isChanged || sent.get(address) === text) return;

    if (!sent.has(address)) {
      const logic = protocol.charts[chartOf(address) as ChartName].machine;
      inspector.actor({ sessionId: address, logic } as unknown as AnyActorRef, snapshot);
    }
    inspector.snapshot(address, snapshot, { event: { type } });
    sent.set(address, text);
  }

  function replay(from: number, to: number): void {
    for (let next = from + 1; next <= to; next++) {
      const { moves = [], actors = {} } = player.recording.commit(next);

      for (const [address, record] of Object.entries(actors)) {
        const events = moves.filter(([mover]) => mover === address).map(([, event]) => event);
        if (record) show(address, record, events.at(-1));
        if (sent.has(address)) for (const event of events) inspector.event(address, event);
      }
    }
  }

  function follow(): void {
    const { frame } = player.playback;
    if (!frame) return;

    if (seq !== undefined && seq <= frame.seq && frame.seq - seq <= LONGEST_REPLAY) {
      replay(seq, frame.seq);
    } else {
      for (const [address, record] of frame.world.actors) show(address, record);
    }
    seq = frame.seq;
  }

  follow();
  return player.subscribe(follow);
}
