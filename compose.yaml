# `docker compose up` prints a link with which to choose the page's password.
# See docs/guides/container.md.
services:
  edgeface:
    build: .
    restart: unless-stopped
    ports: ["8443:8443"]
    volumes: ["edgeface:/data"]
    environment:
      TZ: ${TZ:-UTC} # for the times of visits, such as Europe/Berlin
    # For a USB camera. The number is what this prints: stat -c %g /dev/video0
    # devices: ["/dev/video0:/dev/video0"]
    # group_add: ["44"]
    user: edgeface
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    logging: # it names who came
      driver: json-file
      options: { max-size: 10m }

volumes:
  edgeface:
