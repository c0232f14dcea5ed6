import { type RefObject, useEffect, useEffectEvent } from 'react';

/**
 * Takes the wheel over an element, with the pointer's place in it. React's own listener is passive,
 * and could not keep a pinch from zooming the whole page.
 */
export function useWheel(
  ref: RefObject<HTMLElement | null>,
  onWheel: (event: WheelEvent, x: number, y: number) => void,
  takes: (event: WheelEvent) => boolean = () => true,
): void {
  const handle = useEffectEvent((event: WheelEvent, element: HTMLElement) => {
    if (!takes(event)) return;

    event.preventDefault();
    const { left, top } = element.getBoundingClientRect();
    onWheel(event, event.clientX - left, event.clientY - top);
  });

  useEffect(() => {
    const element = ref.current;
    if (!element) return;

    const listener = (event: WheelEvent) => handle(event, element);
    element.addEventListener('wheel', listener, { passive: false });
    return () => element.removeEventListener('wheel', listener);
  }, [ref]);
}
