# For socket mode. docs/slack.md has the changes for a server that Slack can reach.
display_information:
  name: Ticketsmith
  description: Turns a ticket into a tested, reviewed pull request.
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Ticketsmith
    always_online: true
  slash_commands:
    - command: /smith
      description: Work on a ticket, or ask how the work stands
      usage_hint: "fix #65 in shop"
      should_escape: false
oauth_config:
  scopes:
    bot: ["app_mentions:read", "chat:write", "commands", "im:history"]
settings:
  event_subscriptions:
    bot_events: [app_mention, message.im]
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  token_rotation_enabled: false
