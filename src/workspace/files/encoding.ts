import { isUtf8 } from 'node:buffer';

/** `legacy` is any other encoding that keeps ASCII as it is, such as Latin-1 or GBK. */
export type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'legacy';

export interface TextFile {
  /** With its byte order mark, if any. In a legacy file, each character stands for one byte. */
  text: string;
  encoding: Encoding;
}

/** Decodes so that `encode` gives back the very same bytes. Binary files are refused. */
export function decode(bytes: Buffer, path: string): TextFile {
  const encoding = encodingOf(bytes);
  const text = textOf(bytes, encoding);

  if (text.includes('\0')) {
    throw new Error(
      `${path} is a binary file of ${bytes.length} bytes. Use a command that knows its format.`,
    );
  }

  return { text, encoding };
}

export function textOf(bytes: Buffer, encoding = encodingOf(bytes)): string {
  const ordered = encoding === 'utf16be' ? Buffer.from(bytes).swap16() : bytes;
  return ordered.toString(CODECS[encoding]);
}

export function encode({ text, encoding }: TextFile): Buffer {
  const bytes = Buffer.from(text, CODECS[encoding]);
  return encoding === 'utf16be' ? bytes.swap16() : bytes;
}

const CODECS = { utf8: 'utf8', utf16le: 'utf16le', utf16be: 'utf16le', legacy: 'latin1' } as const;

export function encodingOf(bytes: Buffer): Encoding {
  if (isUtf8(bytes)) return 'utf8';

  const mark = bytes.length % 2 === 0 ? bytes.readUInt16BE(0) : undefined;
  if (mark === 0xfffe) return 'utf16le';
  return mark === 0xfeff ? 'utf16be' : 'legacy';
}
