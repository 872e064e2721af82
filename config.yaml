# The manifest of the Home Assistant app. A door's own settings are like config/example.yaml.
# It lies here because the Supervisor builds an app from the manifest's folder alone.
name: edgeface
version: "0.3.0"
slug: edgeface
description: Tells Home Assistant who is at the door, without naming strangers
arch: [aarch64, amd64]
init: false # the image has its own, which is not root
timeout: 30
backup: cold # the model, the photos and the visits change together
ingress: true
ingress_port: 8443
ingress_stream: true # or an upload could have only 16 MiB
panel_admin: true
panel_icon: mdi:doorbell-video
homeassistant_api: true # for the cameras, the blueprints, and who is an administrator
services: ["mqtt:want"]
video: true
map:
  - type: app_config # so that the settings can be edited by hand
    read_only: false
    path: /data/settings
