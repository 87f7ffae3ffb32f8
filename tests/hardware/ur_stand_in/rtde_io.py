import ur_robot

RTDEIOInterface = ur_robot.Io
