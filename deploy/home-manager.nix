self:
{ config, lib, pkgs, ... }:
let
  cfg = config.programs.ticketsmith;
  yaml = pkgs.formats.yaml { };
  file = "${config.xdg.configHome}/ticketsmith/smith.yml";
in
{
  options.programs.ticketsmith = {
    enable = lib.mkEnableOption "Ticketsmith";
    serve = lib.mkEnableOption "`smith serve` as a systemd user service";
    package = lib.mkOption {
      type = lib.types.package;
      default = self.packages.${pkgs.stdenv.hostPlatform.system}.default;
      description = "The package that provides `smith`.";
    };
    settings = lib.mkOption {
      inherit (yaml) type;
      default = { };
      description = "smith.yml. Anyone can read the Nix store, so keep keys in a .env beside it.";
    };
  };

  config = lib.mkIf cfg.enable {
    home.packages = [ cfg.package ];
    home.sessionVariables.SMITH_CONFIG = file;
    xdg.configFile."ticketsmith/smith.yml".source = yaml.generate "smith.yml" cfg.settings;

    systemd.user.services.ticketsmith = lib.mkIf cfg.serve {
      Unit.Description = "Ticketsmith";
      Install.WantedBy = [ "default.target" ];
      Service = {
        ExecStart = "${cfg.package}/bin/smith serve --config ${file}";
        Restart = "on-failure";
        # SIGTERM goes to Ticketsmith alone, which then ends its commands and hands its runs back.
        KillMode = "mixed";
      };
    };
  };
}
