<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="/catalogue">
    <products><xsl:apply-templates select="article"/></products>
  </xsl:template>

  <xsl:template match="article">
    <product sku="{@number}"><xsl:value-of select="name"/></product>
  </xsl:template>
</xsl:stylesheet>
