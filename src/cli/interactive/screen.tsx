import { Writable } from 'node:stream';
import type { WriteStream } from 'node:tty';
import { Box, type Instance, render, Text, useCursor, useStdout } from 'ink';
import { memo, type RefObject } from 'react';
import stringWidth from 'string-width';
import type { Frame } from './layout.ts';

const SHOW_CURSOR = '\u001B[?25h';

type Write = (text: string) => void;

const Row = memo(({ text }: { text: string }) => <Text wrap="truncate">{text || ' '}</Text>);

function Live({ frame, above }: { frame: Frame; above: RefObject<Write | undefined> }) {
  useCursor().setCursorPosition(frame.cursor);
  above.current = useStdout().write;

  return (
    <Box flexDirection="column">
      {frame.rows.map((text, row) => (
        <Row key={row} text={text} />
      ))}
    </Box>
  );
}

/**
 * The terminal as Ink may see it: one width, and endless height. Ink answers a frame that has
 * stopped fitting by wiping the scrollback, where the conversation is.
 */
function unchanging(output: WriteStream): WriteStream {
  const stream = new Writable({
    write(chunk, _encoding, done) {
      output.write(chunk);
      done();
    },
  });
  return Object.assign(stream, {
    isTTY: true,
    columns: output.columns,
    rows: Infinity,
  }) as WriteStream;
}

/** A frame that is redrawn in place, below text that goes to the terminal's own scrollback. */
export class Screen {
  readonly #output: WriteStream;
  readonly #above: RefObject<Write | undefined> = { current: undefined };
  #drawn: { ink: Instance; stdout: WriteStream; frame: Frame } | undefined;

  constructor(output: WriteStream) {
    this.#output = output;
  }

  draw(frame: Frame): void {
    const live = <Live frame={frame} above={this.#above} />;
    this.#drawn?.ink.rerender(live);

    const stdout = this.#drawn?.stdout ?? unchanging(this.#output);
    const ink = this.#drawn?.ink ?? render(live, { stdout, maxFps: 0 });
    this.#drawn = { ink, stdout, frame };
  }

  /** Ink's `Static` would lay this out cell by cell and keep it for ever, so it is written as it is. */
  print(text: string): void {
    if (this.#drawn) this.#above.current?.(`${text}\n`);
    else this.#output.write(`${text}\n`);
  }

  /** Takes the frame off the screen, also after a resize has folded its rows. */
  erase(): void {
    if (!this.#drawn) return;

    const output = this.#output;
    const { ink, stdout, frame } = this.#drawn;
    const heightOf = (row: string) => Math.max(1, Math.ceil(stringWidth(row) / output.columns));
    const rowsAbove = frame.rows
      .slice(0, frame.cursor?.y)
      .reduce((sum, row) => sum + heightOf(row), 0);

    // With its stream open, Ink would draw a last frame, at a width that may be gone.
    stdout.destroy();
    ink.unmount();
    this.#drawn = undefined;

    output.cursorTo(0);
    output.moveCursor(0, -rowsAbove - Math.floor((frame.cursor?.x ?? 0) / output.columns));
    output.clearScreenDown();
    output.write(SHOW_CURSOR);
  }
}
