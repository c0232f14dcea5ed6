import { useEffect, useEffectEvent } from 'react';
import { stepMove } from './charts/moves.ts';
import { countBy } from './model/sorted.ts';
import type { Page } from './page.ts';
import { switchTheme } from './parts/theme.ts';

interface Binding {
  keys: string[];
  /** How the keys are written, where that differs from their names. */
  caps?: string[];
  does: string;
  /** `which` is the key's place in `keys`. Of a pair, the first goes back and the second forward. */
  run(page: Page, which: number): void;
}

const sign = (which: number) => (which === 0 ? -1 : 1);

const BINDINGS: Binding[] = [
  {
    keys: [' '],
    caps: ['Space'],
    does: 'Play or pause',
    run: ({ player }) => player.togglePlay(),
  },
  {
    keys: ['ArrowLeft', 'ArrowRight'],
    caps: ['←', '→'],
    does: 'One commit back or forward',
    run: ({ player }, which) => player.step(sign(which)),
  },
  {
    keys: [',', '.'],
    does: 'A fiftieth of the run back or forward',
    run: ({ player, length }, which) => player.step(sign(which) * Math.ceil(length / 50)),
  },
  {
    keys: ['[', ']'],
    does: "The shown actor's previous or next change of state",
    run({ player, runIndex, address, frame }, which) {
      const steps = runIndex.steps.of(address);
      const step =
        steps[which === 0 ? countBy(steps, frame.seq - 1) - 1 : countBy(steps, frame.seq)];
      if (step) player.seek(step.seq);
    },
  },
  {
    keys: ['p', 'n'],
    does: 'The previous or next move within a commit',
    run: (page, which) => stepMove(page, sign(which)),
  },
  {
    keys: ['Home', 'End'],
    does: 'The first commit, or the latest',
    run: ({ player }, which) => player.seek(which === 0 ? 1 : Number.POSITIVE_INFINITY),
  },
  {
    keys: ['k', 'j'],
    does: 'The member above or below',
    run({ frame, member, showMember }, which) {
      const names = frame.status.members.map(({ name }) => name);
      showMember(names[names.indexOf(member) + sign(which)] ?? member);
    },
  },
  { keys: ['/'], does: 'Find any actor', run: ({ choose }) => choose({ dialog: 'find' }) },
  {
    keys: ['f'],
    does: 'Search the changes',
    run: () => document.getElementById('search')?.focus(),
  },
  {
    keys: ['m'],
    does: 'Write to the member',
    run: () => document.getElementById('message')?.focus(),
  },
  {
    keys: ['s'],
    does: 'Hide or show the timeline',
    run: ({ choose, showsTimeline }) => choose({ showsTimeline: !showsTimeline }),
  },
  { keys: ['t'], does: 'Light or dark', run: switchTheme },
  { keys: ['?'], does: 'This list', run: ({ choose }) => choose({ dialog: 'keys' }) },
];

export function bindingsOf({ views }: Page): Binding[] {
  const ofViews: Binding = {
    keys: views.map(({ key }) => key),
    does: views.map(({ name }) => name).join(', '),
    run: ({ choose }, which) => choose({ view: views[which]?.name }),
  };
  return [ofViews, ...BINDINGS];
}

/** The controls that have their own use for a key. */
function keepersOf(key: string): string {
  const always = 'input, textarea, dialog';

  if (key === ' ') return `${always}, button, summary, [data-scrolls]`;
  return /^(Arrow|Home|End)/.test(key) ? `${always}, [data-scrolls]` : always;
}

/** A control that was clicked gives the focus up, or the next Space would press it again. */
function releaseFocus({ detail, target }: MouseEvent): void {
  const control = (target as Element).closest<HTMLElement>('button, summary');
  if (detail === 0 || control !== document.activeElement || control?.closest('dialog')) return;

  control?.blur();
  control?.closest<HTMLElement>('[data-scrolls]')?.focus({ preventScroll: true });
}

export function useKeys(page: Page): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, defaultPrevented, metaKey, ctrlKey, altKey } = event;
    // Many layouts type brackets with AltGr, which arrives as Ctrl and Alt together.
    const isBrowsers = metaKey || (ctrlKey && !altKey) || (altKey && key.length > 1);
    if (defaultPrevented || isBrowsers) return;

    if ((target as Element).closest(keepersOf(key))) return;

    const binding = bindingsOf(page).find(({ keys }) => keys.includes(key));
    if (!binding) return;

    event.preventDefault();
    binding.run(page, binding.keys.indexOf(key));
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKey(event);
    window.addEventListener('keydown', listener);
    window.addEventListener('click', releaseFocus, { capture: true });
    return () => {
      window.removeEventListener('keydown', listener);
      window.removeEventListener('click', releaseFocus, { capture: true });
    };
  }, []);
}
