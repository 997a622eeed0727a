/** Drawing that can wait is done in order and in short tasks, however much of it there is. */

const TASK_MS = 8;

const jobs = new Set<() => void>();
let working = false;

async function work(): Promise<void> {
  working = true;
  while (jobs.size) {
    await new Promise((resolve) => setTimeout(resolve));
    const end = performance.now() + TASK_MS;
    for (const job of jobs) {
      jobs.delete(job);
      // Preact draws in a microtask, so waiting for one counts the drawing against the task's time.
      await Promise.resolve().then(job).catch(reportError);
      if (performance.now() > end) break;
    }
  }
  working = false;
}

/** Returns the function that withdraws the job. */
export function soon(job: () => void): () => void {
  jobs.add(job);
  if (!working) void work();
  return () => void jobs.delete(job);
}
