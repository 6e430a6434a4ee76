# ../slack.md says how to use this.
display_information:
  name: Mend
  description: Starts a coding agent's session from a mention.
features:
  bot_user:
    display_name: mend
oauth_config:
  scopes:
    bot:
      - app_mentions:read # hear mentions
      - channels:history # read a mention's thread, in public channels that the bot was invited to
      - chat:write # answer there
      - files:read # fetch screenshots
      - users:read # name authors, and tell members from bots and outsiders
      # For private channels, add:
      # - groups:history
settings:
  event_subscriptions:
    bot_events:
      - app_mention
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
