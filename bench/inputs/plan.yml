skill: skills/release-notes
goal: Can readers upgrade from the notes alone?
seeds: [Write the notes for a release that drops a flag]
intent: Breaking changes
role_description: A release manager
time_window_hours: 24
plan:
  dimensions: [Completeness, Clarity]
  virtual_users:
    - persona: { name: Hurried maintainer, background: Ships every week., personality: Terse., patience: low }
      goal: Get notes for a release that removes a flag.
  time_distribution:
    - { time_slot: 0-2h, sessions: 1, scenario: Just before the release. }
    - { time_slot: 8-10h, sessions: 2, scenario: After the first complaints. }
  estimated_sessions: 3
  budget: { max_turns_per_session: 4, total_max_turns: 10 }
  completion_criteria: A removal has been discussed in every conversation.
