// Keeping work out of the browser's frames.

/** A function that has `show` run soon, once for however many calls. */
export function paced(show: () => void): () => void {
  let due = false;
  const flush = (): void => {
    due = false;
    show();
  };
  return () => {
    // In a task of its own, after the frame: within it, the redrawing would add to layout and painting.
    if (!due) requestAnimationFrame(() => setTimeout(flush));
    due = true;
  };
}
