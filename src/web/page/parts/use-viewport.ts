import { useLayoutEffect, useRef, useState } from 'react';

export interface Viewport {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** The part of an element's content that can be seen, kept current as it scrolls and resizes. */
export function useViewport<Target extends HTMLElement = HTMLDivElement>() {
  const ref = useRef<Target>(null);
  const [viewport, setViewport] = useState<Viewport>({ left: 0, top: 0, width: 0, height: 0 });

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;

    const measure = () =>
      setViewport({
        left: element.scrollLeft,
        top: element.scrollTop,
        width: element.clientWidth,
        height: element.clientHeight,
      });

    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener('scroll', measure);
    measure();

    return () => {
      observer.disconnect();
      element.removeEventListener('scroll', measure);
    };
  }, []);

  return [ref, viewport] as const;
}

/** The rows to draw. A few beyond each edge let Tab move on to a row that is out of sight. */
export function rowsIn({ top, height }: Viewport, rowHeight: number, total: number, spare = 4) {
  const first = Math.max(0, Math.floor(top / rowHeight) - spare);
  const end = Math.min(total, Math.ceil((top + height) / rowHeight) + spare);
  return Array.from({ length: Math.max(0, end - first) }, (_, offset) => first + offset);
}

/** Scrolls as little as it takes to show a row. */
export function revealRow(element: HTMLElement | null, row: number, rowHeight: number): void {
  if (!element || row < 0) return;

  const top = row * rowHeight;
  element.scrollTop = Math.min(
    top,
    Math.max(element.scrollTop, top + rowHeight - element.clientHeight),
  );
}
