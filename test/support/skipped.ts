export function teardown(): void {
  if (process.env.SKILLMEND_TEST_DATABASE_URL) return;
  console.log("The PostgreSQL tests were skipped: SKILLMEND_TEST_DATABASE_URL is not set. .ci/run runs them.");
}
