import { type ReactNode, useLayoutEffect } from 'react';
import { revealRow, rowsIn, useViewport } from './use-viewport.ts';

interface Props<Item> {
  label: string;
  items: readonly Item[];
  /** How many of the items to list. By default, all. */
  length?: number;
  rowHeight: number;
  /** The row to scroll to, whenever it changes. */
  reveal?: number;
  children(item: Item, position: number): ReactNode;
}

/** A list of any length, of which only the rows in sight exist. */
export function VirtualList<Item>(props: Props<Item>) {
  const { label, items, length = items.length, rowHeight, reveal = -1, children } = props;
  const [ref, viewport] = useViewport();
  useLayoutEffect(() => revealRow(ref.current, reveal, rowHeight), [ref, reveal, rowHeight]);

  return (
    <div ref={ref} className="virtual">
      <ul aria-label={label} style={{ height: length * rowHeight }}>
        {rowsIn(viewport, rowHeight, length).map((position) => (
          <li key={position} style={{ top: position * rowHeight, height: rowHeight }}>
            {children(items[position] as Item, position)}
          </li>
        ))}
      </ul>
    </div>
  );
}
