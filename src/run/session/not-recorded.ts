import { BlockedError, messageOf } from '../../../machines/shared/errors.ts';

/** What the user hears when a step cannot be recorded. `isNew` says that the run has no record yet. */
export function notRecorded(error: unknown, isNew: boolean): BlockedError {
  const isOfAChart = error instanceof BlockedError && error.code === 'INVALID_PROTOCOL';
  const resume = isOfAChart
    ? 'once the chart is mended, `partitur resume --protocol FILE`'
    : '`partitur resume`';
  const next = isNew
    ? 'Nothing was started. Mend that, and start the run again.'
    : `Nothing that was recorded is lost; ${resume} goes on from there.`;

  return new BlockedError(
    `The run stopped because it could not record a step: ${messageOf(error)}\n${next}`,
    { code: isOfAChart ? 'INVALID_PROTOCOL' : 'NOT_RECORDED', cause: error },
  );
}
