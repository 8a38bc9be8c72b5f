name: skillmend
description: Turns feedback about agent skills into small, proven pull requests.
branding:
  icon: git-pull-request
  color: green

inputs:
  model:
    description: As provider/model, where the provider is anthropic, openai, google or compatible. Optional.
  api-key:
    description: The key for the model's provider.
  model-url:
    description: The address of an OpenAI-compatible server, for a compatible model.
  agent:
    description: A command that answers cases in place of the model. An earlier step must install it.
  token:
    description: A token that can write contents, issues, pull requests and checks.
    default: ${{ github.token }}
  login:
    description: With an app's token, the name that its writes appear under, such as my-app[bot].
  minutes:
    description: When to stop and leave the rest to the next run. Keep it well under the job's timeout-minutes.
    default: "45"

runs:
  using: composite
  steps:
    # No cache: any other workflow of the repository could write to it, and this one holds a token that can push.
    - uses: actions/setup-node@v6
      with:
        node-version: 24
        package-manager-cache: false
    - name: Build skillmend
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run build
    # Only on a runner that is thrown away. Without it, cases run in the virtual sandbox.
    - name: Install the system sandbox
      if: runner.os == 'Linux' && runner.environment == 'github-hosted' && (inputs.model != '' || inputs.agent != '')
      continue-on-error: true
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq --no-install-recommends bubblewrap
        sudo sysctl -eqw kernel.apparmor_restrict_unprivileged_userns=0
    - name: Run skillmend
      shell: bash
      run: node "$GITHUB_ACTION_PATH/dist/skillmend.js" action
      env:
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_API_KEY: ${{ inputs.api-key }}
        INPUT_MODEL_URL: ${{ inputs.model-url }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_LOGIN: ${{ inputs.login }}
        INPUT_MINUTES: ${{ inputs.minutes }}
