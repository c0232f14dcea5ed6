import { useEffect, useMemo, useState } from 'react';
import { usePage } from '../page.ts';
import { Axis, type Span, spanFrom, zoomedSpan } from './axis.ts';

/** A counterexample has an order but no duration, so each of its steps gets this long. */
export const STEP_MS = 1_000;

const TICK_MS = 250;

/** The axis of the timeline, with its zoom. A zoomed axis moves on when the playhead leaves it. */
export function useAxis(width: number) {
  const { runIndex, length, frame, opening, mode } = usePage();
  const labels = opening.counterexample?.labels;
  const times = useMemo(
    () => labels?.map((_, position) => position * STEP_MS) ?? runIndex.clocks,
    [labels, runIndex],
  );

  const whole = (times[length - 1] ?? 0) + useQuietTime();
  const now = mode === 'following' ? whole : (times[frame.seq - 1] ?? 0);
  const [zoomed, setZoomed] = useState<Span>();
  const [seen, setSeen] = useState(now);

  if (seen !== now) {
    setSeen(now);
    if (zoomed && (now < zoomed.start || now > zoomed.end)) {
      const reach = zoomed.end - zoomed.start;
      setZoomed(spanFrom(now - reach / 2, reach, whole));
    }
  }

  const axis = useMemo(
    () => new Axis(times, length, whole, zoomed ?? { start: 0, end: whole }, width),
    [times, length, zoomed, whole, width],
  );
  const { span } = axis;

  return {
    axis,
    now,
    zoom: (factor: number, about = now) => setZoomed(zoomedSpan(span, factor, about, whole)),
    pan(pixels: number) {
      const start = span.start + axis.timeAt(pixels) - axis.timeAt(0);
      if (zoomed) setZoomed(spanFrom(start, span.end - span.start, whole));
    },
  };
}

/** How long a run that is going has been without a record, as it is during a long call. */
function useQuietTime(): number {
  const { player, length } = usePage();
  const { isGrowing, recording } = player;
  const since = useMemo(() => recording.commit(length).time, [recording, length]);
  const [clock, setClock] = useState(0);

  useEffect(() => {
    if (!isGrowing) return;

    const ticking = setInterval(() => setClock(Date.now()), TICK_MS);
    return () => clearInterval(ticking);
  }, [isGrowing]);

  return isGrowing ? Math.max(0, clock - since) : 0;
}
