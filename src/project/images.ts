import type { ToolOutput } from '../../machines/shared/calls.ts';

const FORMATS = ['png', 'jpeg', 'gif', 'webp'] as const;

/** The Messages API refuses the whole request for a larger one. 3.75 MB is 5 MB in base64. */
const MOST_BYTES = 3_750_000;
const LONGEST_SIDE = 8_000;

export const SCALE_IT_DOWN = 'Make a smaller copy with a command, and read that.';

/** What a model is given of these bytes. Undefined unless they are an image that models take. */
export async function outputOfImage(
  bytes: Buffer,
): Promise<Omit<ToolOutput, 'isError'> | undefined> {
  // The bytes say what it is: names and declared types are often wrong, and the API checks.
  const { imageDimensionsFromData } = await import('image-dimensions');
  const found = imageDimensionsFromData(new Uint8Array(bytes));
  const format = FORMATS.find((one) => one === found?.type);
  if (!found || !format) return undefined;

  const what = `A ${format.toUpperCase()} image of ${found.width}×${found.height} pixels and ${bytes.length} bytes`;
  if (bytes.length > MOST_BYTES || Math.max(found.width, found.height) > LONGEST_SIDE) {
    return { text: `[${what}, which is too large to show. ${SCALE_IT_DOWN}]` };
  }
  return {
    text: `[${what}]`,
    images: [{ mediaType: `image/${format}`, data: bytes.toString('base64') }],
  };
}
