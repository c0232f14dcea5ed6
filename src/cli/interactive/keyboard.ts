import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import type { ReadStream, WriteStream } from 'node:tty';

/** Long enough for the rest of an arrow key's sequence, and short enough that Esc feels instant. */
const ESCAPE_WAIT_MS = 50;

const BRACKET_PASTES = '\u001B[?2004h';
const STOP_BRACKETING = '\u001B[?2004l';

/** Text that was typed or pasted, or a key by a name such as `up`, `ctrl-a` or `alt-left`. */
export type Stroke = { text: string } | { key: string };

function strokeOf(character: string | undefined, { name, ctrl, meta, shift }: Key): Stroke {
  if (character && !meta && !/\p{Cc}/u.test(character)) return { text: character };
  if (name === 'escape') return { key: name };

  return { key: [ctrl && 'ctrl', meta && 'alt', shift && 'shift', name].filter(Boolean).join('-') };
}

/**
 * Reads the keyboard until the returned function is called. Ink's own reader cannot tell Backspace
 * from Delete or a paste from typing, and a pasted line break must not send anything.
 */
export function readKeyboard(
  input: ReadStream,
  output: WriteStream,
  onStroke: (stroke: Stroke) => void,
): () => void {
  let pasted: string | undefined;

  const onKeypress = (character: string | undefined, key: Key) => {
    if (key.name === 'paste-start') pasted = '';
    else if (pasted === undefined) onStroke(strokeOf(character, key));
    else if (key.name !== 'paste-end') pasted += key.sequence;
    else {
      onStroke({ text: pasted.replace(/\r\n?/g, '\n') });
      pasted = undefined;
    }
  };

  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_WAIT_MS } as unknown as Interface);
  input.setRawMode(true).on('keypress', onKeypress).resume();
  output.write(BRACKET_PASTES);

  return () => {
    output.write(STOP_BRACKETING);
    input.off('keypress', onKeypress).setRawMode(false).pause();
  };
}
