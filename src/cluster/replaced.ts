import { BlockedError } from '../../machines/shared/errors.ts';

/** A later owner exists, so this one may change nothing more. */
export class ReplacedError extends BlockedError {
  override readonly code = 'OWNED';

  constructor() {
    super('Another process has taken over this run. Watch it with `partitur log -f`.');
  }
}
