import { paint } from '../output/text.ts';
import type { Controls } from './controls.ts';
import { hang, printable, shorten } from './lines.ts';
import { panelRows } from './panel.ts';
import type { Session } from './session.ts';
import { COMMANDS, usageOf } from './slash.ts';
import { speakerRow } from './transcript.ts';

const MARGIN = 2;

/** The part of the screen that changes. The conversation scrolls above it. */
export interface Frame {
  rows: string[];
  cursor: { x: number; y: number } | undefined;
}

function hintOf(session: Session, controls: Controls): string {
  const { card, editor } = controls;
  if (card?.choice) return 'Enter confirms · ↑ ↓ choose · Esc goes back to typing';

  const [first, ...others] = controls.completion()?.offers ?? [];
  const command = first?.startsWith('/') && others.length === 0 && COMMANDS[first.slice(1)];
  if (first) {
    return command ? `${usageOf(first.slice(1))}: ${command.does}` : [first, ...others].join(' ');
  }

  if (card && editor.text) return 'Enter sends what you typed · Shift-Tab goes to the prompt';
  if (card) return ['↓ to choose, then Enter', card.prompt.hint].filter(Boolean).join(' · ');
  if (!session.status)
    return 'Enter starts a run · @ attaches a file · /continue takes up the last run · /help';
  if (session.status.pause) {
    return '/resume goes on · /status says why it paused · Ctrl-C saves and leaves';
  }

  const isLeading = session.status.members[0]?.state === 'WORK';
  return `${isLeading ? 'Esc interrupts' : '/done finishes'} · @name writes to a teammate · /help · Ctrl-C saves and leaves`;
}

function placeholderOf({ status }: Session): string {
  return status ? 'Write to the Lead' : 'Say what the team should do';
}

/** The end of the reply that the Lead is writing, or before that of its thinking. It is rendered once it is whole. */
function streamRows({ streaming, thinking }: Session, width: number, height: number): string[] {
  const isThought = !streaming.trim();
  const latest = isThought ? thinking : streaming;
  if (!latest.trim() || height < 3) return [];

  const text = latest
    .slice(-width * height * 2)
    .toWellFormed()
    .trim();
  return [
    '',
    speakerRow('lead'),
    ...hang('  ', printable(text), width, isThought ? 'dim' : undefined).slice(2 - height),
  ];
}

/** Shares out the rows: first the draft, then a prompt, the panel, and the streaming reply. */
export function frameOf(
  session: Session,
  controls: Controls,
  { columns: width, rows: screenHeight }: { columns: number; rows: number },
  tick: number,
): Frame {
  const { card, editor, remark, queued } = controls;
  const { status } = session;
  // Ink wipes the scrollback when a frame fills the screen.
  const height = screenHeight - 1;

  const draft = editor.view(width - MARGIN, Math.max(1, Math.floor(height / (card ? 8 : 3))));
  const lines = editor.text ? draft.rows : [paint('dim', placeholderOf(session))];
  const bottom = [
    paint('dim', '─'.repeat(width)),
    ...lines.map((line, row) => (row === 0 ? paint('cyan', '› ') : '  ') + line),
    `  ${paint(remark ? 'yellow' : 'dim', shorten(remark ?? hintOf(session, controls), width - MARGIN))}`,
  ];

  let room = height - bottom.length - 1;
  const prompt = card?.rows(width, room - (status ? 2 : 0), queued) ?? [];
  room -= prompt.length;

  const panelHeight = Math.max(0, Math.min(room, Math.ceil(height / 2)));
  const panel = status ? panelRows(status, width, panelHeight, tick) : [];
  const stream = streamRows(session, width, room - panel.length);

  const rows = [...stream, '', ...panel, ...prompt, ...bottom].slice(-height);
  const y = rows.length - bottom.length + 1 + draft.cursor.y;
  return { rows, cursor: card?.choice ? undefined : { x: MARGIN + draft.cursor.x, y } };
}
