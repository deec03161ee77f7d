# The settings of the containers in compose.yaml. They notice a change within seconds.
projects: {}
#  shop:
#    source: {type: github, url: https://github.com/acme/shop}
