import type { KeyboardEvent, ReactNode } from 'react';
import { plain } from './format.ts';

const ICONS = {
  first: 'M4 3v10M12 3.5v9L6 8z',
  back: 'M10 3.5 5.5 8l4.5 4.5',
  play: 'M5 3v10l8-5z',
  pause: 'M5.5 3v10M10.5 3v10',
  forward: 'M6 3.5 10.5 8 6 12.5',
  last: 'M12 3v10M4 3.5v9L10 8z',
  plus: 'M3.5 8h9M8 3.5v9',
  minus: 'M3.5 8h9',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  find: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3',
  theme: 'M8 2a6 6 0 1 0 6 6.5A4.5 4.5 0 0 1 8 2z',
  keys: 'M1.5 4h13v8h-13zM5 9.5h6M4.5 6.5h.1M7 6.5h.1M9.2 6.5h.1M11.5 6.5h.1',
  timeline: 'M2 4h12M2 8h12M2 12h12',
};

interface IconButtonProps {
  icon: keyof typeof ICONS;
  label: string;
  onClick(): void;
}

export function IconButton({ icon, label, onClick }: IconButtonProps) {
  return (
    <button type="button" className="icon" title={label} aria-label={label} onClick={onClick}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[icon]} />
      </svg>
    </button>
  );
}

const TONES = {
  busy: [
    'WORK',
    'running',
    'preparing',
    'verifying',
    'in_progress',
    'calling',
    'acting',
    'checking',
  ],
  git: ['integrating', 'releasing', 'merging', 'landing'],
  good: ['done', 'completed', 'unchanged', 'approved', 'granted', 'used', 'passed'],
  warn: ['paused', 'partial', 'inherited', 'stalled', 'skipped', 'backing_off', 'closing'],
  bad: ['failed', 'rejected', 'denied', 'forced', 'expired', 'dead'],
};

/** The colour of a state, by the first part of its path. */
export function toneOf(path: string): string {
  const [state = ''] = path.split('.');
  return Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] ?? 'quiet';
}

export function State({ name, tone = toneOf(name) }: { name: string; tone?: string }) {
  return (
    <span className="badge" data-tone={tone}>
      {name}
    </span>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className="empty">{children}</p>;
}

/** One of the runtime's messages, which put commands in backticks. */
export function Message({ text }: { text: string }) {
  return plain(text)
    .split(/`([^`]+)`/)
    .map((part, position) => (position % 2 === 1 ? <code key={position}>{part}</code> : part));
}

/** For a part that is read by scrolling. While it has the focus, the keys that scroll are its own. */
export const SCROLLS = { tabIndex: 0, 'data-scrolls': true };

interface TabsProps<Name extends string> {
  label: string;
  tabs: readonly Name[];
  current: Name;
  onPick(tab: Name): void;
}

export function Tabs<Name extends string>({ label, tabs, current, onPick }: TabsProps<Name>) {
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move) return;

    event.preventDefault();
    const position = (tabs.indexOf(current) + move + tabs.length) % tabs.length;
    onPick(tabs[position] as Name);
    (event.currentTarget.children[position] as HTMLElement).focus();
  }

  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === current}
          tabIndex={tab === current ? 0 : -1}
          // A click takes no focus, so that the arrows still move the playhead.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onPick(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}
