import type { ComponentProps, KeyboardEvent } from 'react';

interface Props extends Omit<ComponentProps<'textarea'>, 'onChange'> {
  onText(text: string): void;
  onSend(): void;
}

/** A box for a message. Enter sends it, Shift and Enter breaks the line, and Esc leaves the box. */
export function Draft({ onText, onSend, ...rest }: Props) {
  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    if (event.key === 'Escape') event.currentTarget.blur();
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;

    event.preventDefault();
    onSend();
  }

  return (
    <textarea
      rows={1}
      onKeyDown={onKeyDown}
      onChange={({ target }) => onText(target.value)}
      {...rest}
    />
  );
}
