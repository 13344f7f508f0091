# What well-known kinds of step and services are for. A small embedding model knows few product names,
# and people ask for "the database" or "the team chat". Each meaning lists words of a node's type or title.

# Chooses between routes.
decision:
  decide, check a condition: [if, switch, condition, decision]

# Passes data on.
plumbing:
  set values: [set, variable assignment]
  do nothing, ignore, skip: [no op]
  join, combine into one: [merge, aggregator]
  go through one by one: [split in batches, split out, iteration, loop]

# Serves another node, and is no step of its own.
helper:
  AI language model: [lm, lm chat]
  part of an AI step: [embeddings, output parser, memory, text splitter, data loader, retriever]

work:
  join, combine into one: [aggregate]
  keep only some, drop the rest: [filter, limit, remove duplicates]
  pause, delay: [wait]
  run regularly on a schedule: [cron, schedule, interval]
  call a web service, fetch: [http request, graphql]
  send the answer back to the caller: [respond to webhook, answer]
  fail with an error: [stop and error]
  ask the AI language model: [agent, llm, open ai, gpt, gemini, claude, anthropic, ollama, mistral, groq]
  spreadsheet rows: [google sheets, excel, csv, spreadsheet file]
  database records: [airtable, postgres, my sql, mongo db, supabase, baserow, noco db, snowflake, big query, crate db, firestore, dynamo db]
  cache, remember: [redis]
  knowledge base, similarity search: [vector store, qdrant, pinecone, weaviate, knowledge retrieval]
  cloud file storage: [google drive, dropbox, one drive, s3, nextcloud, cloud storage, ftp, cloudinary]
  file on disk: [read write file, write binary file, read binary file, local file]
  document, notes: [google docs, notion, confluence, obsidian]
  team chat message, notify: [slack, mattermost, discord, microsoft teams, google chat, rocketchat]
  chat message: [telegram, whats app, matrix]
  email: [gmail, outlook, imap, mailgun, send grid, smtp, ses, mailjet]
  SMS text message: [twilio, vonage, message bird]
  push notification, alert: [pushover, pushbullet, gotify]
  newsletter subscribers: [mailchimp, mautic, active campaign, convert kit, mailer lite, brevo, sendinblue]
  sales CRM contacts: [hubspot, hub spot, pipedrive, salesforce, zoho, copper]
  cold outreach email: [lemlist]
  enrich contact details: [clearbit, dropcontact, hunter, uplead]
  appointment, booking, meeting: [calendar, calendly]
  task, ticket: [jira, trello, asana, todoist, click up, linear, monday]
  support ticket: [zendesk, freshdesk, intercom, service now, zammad]
  incident alert: [pager duty, opsgenie, signl4]
  code repository, commit: [github, git hub, gitlab, git lab, bitbucket]
  online shop orders: [shopify, woo commerce, magento]
  payments, invoices: [stripe, pay pal, quickbooks, quick books, xero]
  social media post: [twitter, linked in, facebook, instagram, mastodon, bluesky, reddit]
  blog, website: [wordpress, word press, ghost, webflow, strapi]
  video: [you tube, youtube, vimeo]
  music: [spotify]
  news feed articles: [rss, hacker news]
  form, survey: [typeform, jot form]
  translate: [deep l]
  web search: [serp api, tavily, perplexity]
